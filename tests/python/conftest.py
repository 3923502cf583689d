import sys

import numpy as np
import pytest


@pytest.fixture(autouse=True)
def _seeded():
    np.random.seed(0)
    # Importing PyTorch takes seconds, which tests that do not use it should not pay.
    if torch := sys.modules.get("torch"):
        torch.manual_seed(0)
