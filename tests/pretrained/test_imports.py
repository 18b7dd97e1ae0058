from helpers import package_modules


def test_one_module_imports_the_extra():
    imports = ("import torch", "from torch", "import transformers", "from transformers")
    users = [name for name, file in package_modules().items() if any(line in file.read_text() for line in imports)]
    assert users == ["cnf.pretrained.transformer"]
