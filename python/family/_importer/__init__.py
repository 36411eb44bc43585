"""Turns PyTorch's FX graphs into linalg on tensors; see docs/pytorch.md.

decompositions.py reduces a graph to the ops that pointwise.py, shapes.py, reductions.py,
products.py, indexing.py and sorting.py lower through builder.py. nodes.py picks the lowering for
a node. exported.py imports a whole exported program, and partition.py the parts of a graph that
torch.compile gives.
"""
