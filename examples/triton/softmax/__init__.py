"""The softmax of each row of a matrix, as a Triton kernel."""

import torch
import triton
import triton.language as tl


@triton.jit
def softmax_kernel(source, target, width, BLOCK: tl.constexpr):
    columns = tl.arange(0, BLOCK)
    offsets = tl.program_id(0) * width + columns
    inside = columns < width
    row = tl.load(source + offsets, mask=inside, other=-float("inf"))
    weights = tl.exp(row - tl.max(row, axis=0))
    tl.store(target + offsets, weights / tl.sum(weights, axis=0), mask=inside)


def softmax(rows: torch.Tensor) -> torch.Tensor:
    rows = rows.contiguous()
    result = torch.empty_like(rows)
    height, width = rows.shape
    softmax_kernel[(height,)](rows, result, width, BLOCK=triton.next_power_of_2(width))
    return result
