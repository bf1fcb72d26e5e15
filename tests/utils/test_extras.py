import json

import pytest

from fastig._utils.extras import import_extra


def test_an_installed_module_is_returned():
    assert import_extra("json", "cli") is json


def test_a_missing_module_names_its_extra():
    with pytest.raises(ImportError, match=r'^absent is not installed: run pip install "\.\[cli\]"'):
        import_extra("absent.part", "cli")
