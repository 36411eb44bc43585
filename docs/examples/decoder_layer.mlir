// One decoder layer of Llama 3 8B, as a graph in the vocabulary of manifests.

!hidden = !family.edge<"bf16", 4096>
!kv = !family.edge<"bf16", 1024>
!gate_up = !family.edge<"bf16", 28672>
!ffn = !family.edge<"bf16", 14336>

func.func @llama3_8b(%x: !hidden) -> !hidden attributes {
    family.circuit = #family.circuit<
      arch = "llama", dims = {head_dim = 128, q_heads = 32, kv_heads = 8},
      settings = {kv_cache_dtype = "bf16"},
      target = "demo/llama3-8b/bf16", checkpoint = "meta-llama/Meta-Llama-3-8B">} {
  %n = family.node "rms_norm"(%x) site "attn.norm" layer 0 "full_attention"
      : (!hidden) -> !hidden
  %q = family.node "linear:q"(%n) site "attn.q" layer 0 "full_attention" weight "bf16"
      : (!hidden) -> !hidden
  %k = family.node "linear:k"(%n) site "attn.k" layer 0 "full_attention" weight "bf16"
      : (!hidden) -> !kv
  %v = family.node "linear:v"(%n) site "attn.v" layer 0 "full_attention" weight "bf16"
      : (!hidden) -> !kv
  %rq, %rk = family.node "rope"(%q, %k) site "attn.rope" layer 0 "full_attention"
      : (!hidden, !kv) -> (!hidden, !kv)
  family.node "kv_write"(%rk, %v) site "attn.cache" layer 0 "full_attention"
      : (!kv, !kv) -> ()
  %a = family.node "paged_attention"(%rq) site "attn.core" layer 0 "full_attention"
      : (!hidden) -> !hidden
  %o = family.node "linear:o"(%a) site "attn.o" layer 0 "full_attention" weight "bf16"
      : (!hidden) -> !hidden
  %h = family.node "residual_add"(%x, %o) site "attn.add" layer 0 "full_attention"
      : (!hidden, !hidden) -> !hidden

  %hn = family.node "rms_norm"(%h) site "ffn.norm" layer 0 "full_attention"
      : (!hidden) -> !hidden
  %gu = family.node "linear:gate_up"(%hn) site "ffn.gate_up" layer 0 "full_attention" weight "bf16"
      : (!hidden) -> !gate_up
  %g = family.node "silu_mul"(%gu) site "ffn.act" layer 0 "full_attention"
      : (!gate_up) -> !ffn
  %d = family.node "linear:down"(%g) site "ffn.down" layer 0 "full_attention" weight "bf16"
      : (!ffn) -> !hidden
  %y = family.node "residual_add"(%h, %d) site "ffn.add" layer 0 "full_attention"
      : (!hidden, !hidden) -> !hidden
  return %y : !hidden
}
