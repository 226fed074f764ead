import os

import pytest
import torch
from softmax import softmax

INTERPRETED = os.environ.get("TRITON_INTERPRET") == "1"
DEVICE = "cpu" if INTERPRETED else "cuda"

pytestmark = pytest.mark.skipif(not INTERPRETED and not torch.cuda.is_available(), reason="needs a GPU")


@pytest.mark.parametrize("width", [8, 64])
def test_matches_torch(width):
    torch.manual_seed(0)
    rows = torch.randn(3, width, device=DEVICE)
    torch.testing.assert_close(softmax(rows), torch.softmax(rows, dim=1))
