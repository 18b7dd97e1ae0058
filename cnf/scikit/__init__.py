"""What plugs into scikit-learn, which is an optional extra."""

import importlib.util

if importlib.util.find_spec("sklearn") is None:
    raise ImportError("cnf.CRF and cnf.FOFEVectorizer need scikit-learn: pip install scikit-learn")
