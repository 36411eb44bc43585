"""Writes the .mlir files beside this script, exactly as torch-mlir prints them.

Needs: pip install -r tools/models/requirements.txt
"""

import sys
from pathlib import Path

import torch
from timm.models.resnet import BasicBlock
from torch import nn
from transformers import GPT2Config, LlamaConfig
from transformers.models.gpt2.modeling_gpt2 import GPT2Block
from transformers.models.llama.modeling_llama import LlamaDecoderLayer

HERE = Path(__file__).parent
sys.path.insert(0, str(HERE.parents[2] / "tools" / "models"))
from exporter import export  # noqa: E402


class Call(nn.Module):
    """Passes positional arguments on to `layer` as `call` says."""

    def __init__(self, layer, call):
        super().__init__()
        self.layer, self.call = layer, call

    def forward(self, *arguments):
        return self.call(self.layer, *arguments)


def llama():
    """Each head of keys serves two of queries. Takes the rows, cosines, sines and a mask."""
    config = LlamaConfig(
        hidden_size=16,
        intermediate_size=32,
        num_attention_heads=4,
        num_key_value_heads=2,
        head_dim=64,
        initializer_range=0.2,
        attn_implementation="eager",
    )
    layer = Call(
        LlamaDecoderLayer(config, 0),
        lambda f, x, cos, sin, mask: f(x, attention_mask=mask, position_embeddings=(cos, sin)),
    )
    shapes = [(1, 16, 16), (1, 16, 64), (1, 16, 64), (1, 1, 16, 16)]
    inputs = tuple(torch.randn(shape, dtype=torch.bfloat16) for shape in shapes)
    export(layer.to(torch.bfloat16), inputs, HERE / "llama_layer.mlir")


def gpt2():
    """The number of tokens is dynamic."""
    block = GPT2Block(GPT2Config(n_embd=16, n_head=2, n_inner=32, attn_implementation="eager"), 0)
    sizes = {1: torch.export.Dim("tokens", max=1024)}
    export(block, (torch.randn(1, 5, 16),), HERE / "gpt2_block.mlir", (sizes,))


def resnet():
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


torch.manual_seed(0)
llama()
gpt2()
resnet()
