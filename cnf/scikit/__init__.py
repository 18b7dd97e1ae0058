"""What plugs into scikit-learn, which is an optional extra."""

import importlib.util

if importlib.util.find_spec("sklearn") is None:
    raise ImportError("this part of cnf needs scikit-learn: pip install scikit-learn")
