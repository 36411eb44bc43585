"""Writes the .mlir and .npz files beside this script. Usage: [NAME...].

A .mlir file is exactly what its importer prints. Its .npz file has PyTorch's calls of it: arrays
named CALL.input.N and CALL.result.N. Needs: pip install -r tools/models/requirements.txt
"""

import functools
import sys
from pathlib import Path

import numpy
import operators
import torch
import transformers
from timm.models.resnet import BasicBlock
from torch import nn
from torch_mlir import fx, passmanager
from transformers.models.gpt2.modeling_gpt2 import GPT2Block
from transformers.models.llama.modeling_llama import LlamaDecoderLayer

HERE = Path(__file__).parent
sys.path.insert(0, str(HERE.parents[2] / "python"))
import family.export  # noqa: E402

export = functools.partial(family.export.export, importer="torch-mlir")
WORDS = 16
SMALL = {"hidden_size": 16, "intermediate_size": 32, "initializer_range": 0.2}
BATCH_AND_TOKENS = {0: torch.export.Dim.DYNAMIC, 1: torch.export.Dim.DYNAMIC}
TOKEN_SHAPES = [(2, 7), (1, 1), (3, 4)]


class Call(nn.Module):
    """Passes positional arguments on to `layer` as `call` says."""

    def __init__(self, layer, call):
        super().__init__()
        self.layer, self.call = layer, call

    def forward(self, *arguments):
        return self.call(self.layer, *arguments)


def export_with_calls(name, model, calls, sizes=None, **options):
    """`sizes` are the dynamic ones of every input."""
    dynamic = sizes and {"arguments": tuple(sizes for _ in calls[0])}
    export(model, calls[0], HERE / f"{name}.mlir", dynamic, **options)
    arrays = {}
    for call, inputs in enumerate(calls):
        results = model.float()(*inputs)
        results = [results] if torch.is_tensor(results) else results
        for kind, tensors in [("input", inputs), ("result", results)]:
            arrays |= {f"{call}.{kind}.{i}": x.detach().numpy() for i, x in enumerate(tensors)}
    numpy.savez_compressed(HERE / f"{name}.npz", **arrays)


def export_language_model(name, model, **options):
    logits = Call(model, lambda f, tokens: f(tokens, use_cache=False).logits)
    calls = [(torch.randint(WORDS, shape),) for shape in TOKEN_SHAPES]
    export_with_calls(name, logits, calls, BATCH_AND_TOKENS, **options)


def llama_layer():
    """Each head of keys serves two of queries. Takes the rows, cosines, sines and a mask."""
    config = transformers.LlamaConfig(
        **SMALL,
        num_attention_heads=4,
        num_key_value_heads=2,
        head_dim=64,
        attn_implementation="eager",
    )
    layer = Call(
        LlamaDecoderLayer(config, 0),
        lambda f, x, cos, sin, mask: f(x, attention_mask=mask, position_embeddings=(cos, sin)),
    )
    shapes = [(1, 16, 16), (1, 16, 64), (1, 16, 64), (1, 1, 16, 16)]
    inputs = tuple(torch.randn(shape, dtype=torch.bfloat16) for shape in shapes)
    export(layer.to(torch.bfloat16), inputs, HERE / "llama_layer.mlir")


def gpt2_block():
    """The number of tokens is dynamic."""
    config = transformers.GPT2Config(n_embd=16, n_head=2, n_inner=32, attn_implementation="eager")
    sizes = {1: torch.export.Dim("tokens", max=1024)}
    export(GPT2Block(config, 0), (torch.randn(1, 5, 16),), HERE / "gpt2_block.mlir", (sizes,))


def resnet_block():
    """A stem, a residual block and a classifier."""
    model = nn.Sequential(
        nn.Conv2d(3, 8, 3, stride=2, padding=1),
        nn.MaxPool2d(3, stride=2, padding=1),
        BasicBlock(8, 8),
        nn.AdaptiveAvgPool2d(1),
        nn.Flatten(),
        nn.Linear(8, 4),
    )
    export(model, (torch.randn(2, 3, 12, 12),), HERE / "resnet_block.mlir")


def llama_model():
    """One layer in bf16, with the default attention. The saved results are computed in f32."""
    config = transformers.LlamaConfig(
        **SMALL,
        vocab_size=WORDS,
        num_hidden_layers=1,
        num_attention_heads=2,
        num_key_value_heads=1,
        head_dim=64,
    )
    export_language_model("llama_model", transformers.LlamaForCausalLM(config).bfloat16())


def gpt2_model():
    config = transformers.GPT2Config(
        vocab_size=WORDS, n_positions=8, n_embd=8, n_head=2, n_layer=1, initializer_range=0.2
    )
    export_language_model("gpt2_model", transformers.GPT2LMHeadModel(config))


def iree_bert():
    """Takes tokens, and a mask that hides padding."""
    config = transformers.BertConfig(
        **SMALL | {"hidden_size": 8},
        vocab_size=WORDS,
        num_hidden_layers=1,
        num_attention_heads=2,
        max_position_embeddings=8,
    )
    model = Call(transformers.BertModel(config), lambda f, tokens, mask: f(tokens, mask)[:2])
    calls = [(torch.randint(WORDS, shape), torch.randint(2, shape)) for shape in TOKEN_SHAPES]
    export_with_calls("iree_bert", model, calls, BATCH_AND_TOKENS, importer="iree")


def iree_operators():
    function, inputs = operators.join(["cumsum", "cache", "scatter_add", "topk", "hidden_row"])
    model = Call(None, lambda _, *arguments: function(*arguments))
    export_with_calls("iree_operators", model, [inputs], importer="iree")


def raw():
    """What torch-mlir gives without the exporter's help."""
    options = {"output_type": "linalg-on-tensors"}
    scan = fx.export_and_import(Call(None, lambda _, x: x.cumsum(0)), torch.ones(4), **options)
    (HERE / "raw_scan.mlir").write_text(str(scan))
    with (HERE / "raw_bytecode.mlirbc").open("wb") as file:
        relu = fx.export_and_import(nn.ReLU(), torch.ones(4), **options)
        strip = passmanager.PassManager.parse("builtin.module(strip-debuginfo)", relu.context)
        strip.run(relu.operation)
        relu.operation.write_bytecode(file)


layers = [llama_layer, gpt2_block, resnet_block]
for write in [*layers, llama_model, gpt2_model, iree_bert, iree_operators, raw]:
    if write.__name__ in sys.argv[1:] or not sys.argv[1:]:
        torch.manual_seed(0)
        write()
