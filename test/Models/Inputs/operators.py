"""Calls of the PyTorch ops for which the importers have ops of their own, with inputs."""

import torch
from torch.nn.functional import scaled_dot_product_attention as attend


def normal(*shape):
    return torch.randn(shape)


def below(limit, *shape):
    return torch.randint(limit, shape)


def assign(x, place, values):
    x = x.clone()
    x[place] = values
    return x


def reducing(how, include_self):
    return lambda x, i, y: x.scatter_reduce(1, i, y, how, include_self=include_self)


def make_cases():
    """Maps a name to a function and its arguments."""
    torch.manual_seed(0)
    ties = torch.tensor([[2, torch.nan, 1, 2, -torch.inf, 1], [0, 0, 0, torch.inf, 5, 0]])
    distinct = torch.stack([torch.randperm(5)[:3] for _ in range(4)])
    heads = [normal(2, 4, 3, 8), normal(2, 2, 5, 8), normal(2, 2, 5, 8)]
    seen = torch.tensor([[1, 0, 1, 1, 0], [0, 0, 0, 0, 0], [1, 1, 1, 1, 1]]).bool()
    cases = {
        "cumsum": (lambda x: x.cumsum(1), normal(3, 9, 2)),
        "cumsum_of_bools": (lambda x: (x > 0).cumsum(-1), normal(2, 70)),
        "cumprod": (lambda x: x.cumprod(0), normal(6)),
        "scatter": (lambda x, i, y: x.scatter(1, i, y), normal(4, 5), distinct, normal(4, 3)),
        "scatter_part": (lambda x, i, y: x.scatter(-1, i, y), normal(6, 5), distinct, normal(7, 4)),
        "scatter_number": (lambda x, i: x.scatter(0, i, 2.5), normal(5, 3), distinct),
        "scatter_add": (lambda x, i, y: x.scatter_add(0, i, y), normal(3), below(3, 9), normal(9)),
        "cache": (
            lambda x, i, y: assign(x, (slice(None), slice(None), i), y),
            *(normal(1, 2, 6, 4), torch.tensor([4, -1]), normal(1, 2, 2, 4)),
        ),
        "indices_apart": (
            lambda x, i, j, y: assign(x, (i, slice(None), j), y),
            *(normal(3, 2, 4), torch.tensor([[0], [2]]), torch.tensor([1, 3, 0]), normal(2, 3, 2)),
        ),
        "mask": (lambda x: assign(x, x[:, 0] > 0, 7.0), normal(5, 3)),
        "index_add": (
            lambda x, i, y: x.index_add(1, i, y),
            normal(2, 3),
            below(3, 7),
            normal(2, 7),
        ),
        "index": (lambda x, i: x[i, :, i], normal(3, 2, 4), torch.tensor([2, -1, 0])),
        "index_select": (lambda x, i: x.index_select(-1, i), normal(2, 3), below(3, 5)),
        "sort": (lambda x: x.sort(stable=True).indices, ties),
        "sort_down": (lambda x: x.sort(dim=1, descending=True, stable=True).indices, ties),
        "topk": (lambda x: x.topk(3, 0).values, normal(8, 2)),
        "causal": (lambda q, k, v: attend(q, k, v, is_causal=True, enable_gqa=True), *heads),
        "hidden_row": (lambda q, k, v, m: attend(q, k, v, m, enable_gqa=True), *heads, seen),
        "bias": (lambda q, k, v, m: attend(q[:, :2], k, v, m, scale=0.3), *heads, normal(3, 5)),
    }
    for how, keep in [("prod", True), ("mean", False), ("amax", False), ("amin", True)]:
        cases[f"scatter_{how}"] = (reducing(how, keep), normal(2, 4), below(3, 2, 6), normal(2, 6))
    return cases


def join(names):
    """One function that gives the result of each named case, and its arguments."""
    cases = [make_cases()[name] for name in names]

    def function(*arguments):
        rest = iter(arguments)
        return tuple(each(*(next(rest) for _ in own)) for each, *own in cases)

    return function, tuple(x for _, *own in cases for x in own)
