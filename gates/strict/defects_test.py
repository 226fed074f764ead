"""As defects.cu, for Triton kernels and PyTorch's allocator.

defects_test.py                 lists the names
defects_test.py wrong NAME...   prints "start NAME", and then "NAME passes" or "NAME fails" for each
defects_test.py right NAME...   likewise for the twins
"""

import sys
import time

import torch
import triton
import triton.language as tl

COUNT = 1000
BLOCK = 1024


@triton.jit
def add_to(total, values, count, BLOCK: tl.constexpr):
    offsets = tl.arange(0, BLOCK)
    tl.atomic_add(total + offsets, tl.load(values + offsets, mask=offsets < count), mask=offsets < count)


@triton.jit
def double(out, values, count, stored, BLOCK: tl.constexpr):
    offsets = tl.arange(0, BLOCK)
    tl.store(out + offsets, 2 * tl.load(values + offsets, mask=offsets < count, other=0), mask=offsets < stored)


@triton.jit
def masked_sum(out, values, count, loaded, BLOCK: tl.constexpr):
    offsets = tl.arange(0, BLOCK)
    weights = (offsets < count).to(tl.float32)
    tl.store(out, tl.sum(tl.load(values + offsets, mask=offsets < loaded, other=0) * weights))


def full(value, count=COUNT):
    return torch.full((count,), float(value), device="cuda")


def all_are(values, expected):
    torch.cuda.synchronize()
    return bool((values.cpu() == expected).all())


def host_work():
    end = time.perf_counter() + 300e-6
    while time.perf_counter() < end:
        pass


def fill_cached_sum(wrong):
    ones = full(1)
    full(0)  # The allocator hands this memory out again.
    total = torch.empty(COUNT, device="cuda") if wrong else full(0)
    add_to[(1,)](total, ones, COUNT, BLOCK)
    return all_are(total, 1)


def fill_cached_last_answer(wrong):
    ones = full(1)
    expected = (2 * ones).cpu()
    out = torch.empty_like(ones)
    double[(1,)](out, ones, COUNT, COUNT - 1 if wrong else COUNT, BLOCK)
    return all_are(out, expected)


def fill_torch_graph_scratch(wrong):
    ones = full(1)
    add_to[(1,)](full(0), ones, COUNT, BLOCK)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        full(0)
        total = torch.empty(COUNT, device="cuda") if wrong else full(0)
        add_to[(1,)](total, ones, COUNT, BLOCK)
    graph.replay()
    return all_are(total, 1)


def guard_store_mask_dropped(wrong):
    out = full(0)
    double[(1,)](out, full(1), COUNT, BLOCK if wrong else COUNT, BLOCK)
    return all_are(out, 2)


def guard_load_mask_dropped(wrong):
    out = full(0, count=1)
    full(0, count=BLOCK)
    masked_sum[(1,)](out, full(1), COUNT, BLOCK if wrong else COUNT, BLOCK)
    return all_are(out, COUNT)


def delay_side_stream(wrong):
    values, out = full(0), full(0)
    torch.neg(values, out=out)
    values.add_(0)
    side = torch.cuda.Stream()
    torch.cuda.synchronize()
    with torch.cuda.stream(side):
        values.add_(3)
    host_work()
    if not wrong:
        torch.cuda.current_stream().wait_stream(side)
    torch.neg(values, out=out)
    return all_are(out, -3)


def delay_non_blocking_readback(wrong):
    values, host = full(4), torch.zeros(COUNT, pin_memory=True)
    copier = torch.cuda.Stream()
    torch.cuda.synchronize()
    with torch.cuda.stream(copier):
        host.copy_(values, non_blocking=True)
    host_work()
    if not wrong:
        copier.synchronize()
    read = host.clone()
    return all_are(read, 4)


CASES = {
    case.__name__: case
    for case in [
        fill_cached_sum,
        fill_cached_last_answer,
        fill_torch_graph_scratch,
        guard_store_mask_dropped,
        guard_load_mask_dropped,
        delay_side_stream,
        delay_non_blocking_readback,
    ]
}


def main():
    if len(sys.argv) == 1:
        print(*CASES, sep="\n")
    all_pass = True
    for name in sys.argv[2:]:
        print("start", name, flush=True)
        passes = CASES[name](sys.argv[1] == "wrong")
        print(name, "passes" if passes else "fails", flush=True)
        all_pass = all_pass and passes
        torch.cuda.synchronize()
        full(0)  # Freeing it brings out the report of a broken guard, before the next case starts.
    return 0 if all_pass else 1


if __name__ == "__main__":
    sys.exit(main())
