import importlib.util
import os

os.environ["MPLBACKEND"] = "agg"

# Its docstring examples need PyTorch, which the dev extra leaves out for its size.
collect_ignore = (
    [] if importlib.util.find_spec("torch") else ["micrograd_plus/io/to_torch.py", "micrograd_plus/io/from_torch.py"]
)
