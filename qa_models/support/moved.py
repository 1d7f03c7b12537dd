"""Import paths of earlier releases. Each gives the very module that now has its content."""

import sys
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType

MOVED = {
    "qa_models.command_line": "qa_models.support.command_line",
    "qa_models.decoding": "qa_models.networks.decoding",
    "qa_models.devices": "qa_models.support.devices",
    "qa_models.edits": "qa_models.attention.edits",
    "qa_models.limits": "qa_models.support.limits",
    "qa_models.model_folder": "qa_models.networks.model_folder",
    "qa_models.networks.rewrites": "qa_models.attention.rewrites",
    "qa_models.networks.tap": "qa_models.attention.tap",
    "qa_models.storage": "qa_models.support.storage",
    "qa_models.train.objective": "qa_models.train.step",
    "qa_models.train.teachers": "qa_models.train.step",
}


class _Forwarder(MetaPathFinder, Loader):
    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name in MOVED else None

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = import_module(MOVED[module.__name__])


def forward_old_paths() -> None:
    sys.meta_path.append(_Forwarder())
    # `import qa_models` alone has always been enough to reach `qa_models.limits`.
    for old, new in MOVED.items():
        if new in sys.modules:
            import_module(old)
