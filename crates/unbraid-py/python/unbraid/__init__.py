"""Which source has which pitch, when. Start with `track`."""

from importlib import import_module

from unbraid._core import VERSION

__version__ = VERSION

# The command starts through this module, and importing NumPy (or even `typing`) takes longer than
# tracking a short recording. So the rest loads on first use.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from unbraid._api import *  # noqa: F403
else:

    def __getattr__(name: str) -> object:
        api = import_module("unbraid._api")
        if name != "__all__" and name not in api.__all__:
            raise AttributeError(f"module 'unbraid' has no attribute {name!r}")
        return getattr(api, name)

    def __dir__() -> list[str]:
        return [*import_module("unbraid._api").__all__, "__version__"]
