"""What pip builds with: maturin, once the notices that every package of ours carries have been written."""

import os
from collections.abc import Callable

import maturin
import notices

# It would take this backend for a mistake.
os.environ["MATURIN_NO_MISSING_BUILD_BACKEND_WARNING"] = "1"


def with_notices(hook: Callable[..., str]) -> Callable[..., str]:
    def run(*arguments: object, **options: object) -> str:
        notices.write()
        return hook(*arguments, **options)

    return run


build_editable = with_notices(maturin.build_editable)
build_sdist = with_notices(maturin.build_sdist)
build_wheel = with_notices(maturin.build_wheel)
prepare_metadata_for_build_editable = with_notices(maturin.prepare_metadata_for_build_editable)
prepare_metadata_for_build_wheel = with_notices(maturin.prepare_metadata_for_build_wheel)
