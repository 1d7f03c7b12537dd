"""Everything that comes from the Hugging Face hub: the cache first, and never an endless wait.

Files are kept in the hub's own cache, so other programs share them. They are not fetched by
`snapshot_download`, which waits for a silent hub for good, and leaves a partial file if killed.
"""

import json
import re
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import groupby
from pathlib import Path
from typing import IO, Any
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

from ..errors import ModelError
from .progress import Progress, shown

_SECONDS_TO_ANSWER = 15
_SECONDS_UNTIL_ABANDONED = 3600
# Settings, tokenizers and weights. Never code, a pickle, a run's logs or a file in a folder.
_WANTED = re.compile(
    r"""[\w.-]* (config|token|vocab|merges|template|index) [\w.-]* \.(json|txt|jinja)
      | [\w.-]+ \.(model|spm|codes)
      | (adapter_)?model [\w.-]* \.safetensors""",
    re.VERBOSE,
)
_INDEX = "model.safetensors.index.json"
_ADAPTER = {"adapter_config.json", "adapter_model.safetensors"}
_TOKENIZERS = "tokenizer.json", "vocab.*", "*.model"


class HubError(ModelError):
    """A download failed. `reason` says why, in words that can follow a colon."""

    def __init__(self, name: str, reason: str) -> None:
        super().__init__(name, reason)
        self.name, self.reason = name, reason

    def __str__(self) -> str:
        return f"Cannot download {self.name}: {self.reason}."


class NotOnHub(HubError):
    """The hub answered, and lacks the model, the revision or a file."""


def fetch(name: str, *, progress: Progress | None = None) -> Path:
    """The folder of a hub model, which is downloaded only if the cache lacks it."""
    return cached(name) or download(name, progress=progress)


def cached(name: str) -> Path | None:
    """The cache's whole copy of the main branch. This never touches the network."""
    try:
        commit = (_place_of(name) / "refs" / "main").read_text().strip()
    except (OSError, ValueError):
        return None
    return next((copy for copy in cached_copies(name) if copy.name == commit), None)


def cached_copies(name: str) -> list[Path]:
    """The cache's whole copies, of any revision. Each folder is named after its commit."""
    try:
        return sorted(filter(is_whole, (_place_of(name) / "snapshots").iterdir()))
    except (OSError, ValueError):
        return []


def is_whole(folder: Path) -> bool:
    """Whether it is an adapter, or has a config, a tokenizer and all its weights."""
    files = [path for path in folder.glob("*") if path.is_file()]
    return _ADAPTER.issubset(path.name for path in files) or (
        folder / "config.json" in files
        and all(path in files for path in weight_files(folder))
        and any(path.match(pattern) for path in files for pattern in _TOKENIZERS)
    )


def weight_files(folder: Path) -> list[Path]:
    """The shards that the index names, or else the one file of a model that has no shards."""
    whole = folder / "model.safetensors"
    with suppress(OSError, ValueError, KeyError):
        if not whole.exists():
            shards = json.loads((folder / _INDEX).read_bytes())["weight_map"].values()
            return [folder / name for name in sorted(set(shards))]
    return [whole]


def download(name: str, revision: str = "main", *, progress: Progress | None = None) -> Path:
    """Ask the hub, and fetch what the cache lacks. If `progress` raises, the download stops."""
    with _explained(name):
        commit, files = _list_files(name, revision)
        place = _place_of(name)
        folder = place / "snapshots" / commit
        folder.mkdir(parents=True, exist_ok=True)
    with shown(progress) as report, _sole_download(name, report):
        for file in files:
            if not (folder / file).exists():
                _save(name, folder / file, report)
    with _explained(name):
        if revision == "main":
            (place / "refs").mkdir(exist_ok=True)
            (place / "refs" / "main").write_text(commit)
        for leftover in place.glob("blobs/*.incomplete"):
            if time.time() - leftover.stat().st_mtime > _SECONDS_UNTIL_ABANDONED:
                leftover.unlink()
    return folder


@contextmanager
def quiet_loading() -> Iterator[None]:
    """transformers would draw a bar, and list every weight that is left out."""
    from transformers.utils import logging

    verbosity, has_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if has_bars:
            logging.enable_progress_bar()


def _place_of(name: str) -> Path:
    from huggingface_hub import constants
    from huggingface_hub.utils import validate_repo_id  # type: ignore[attr-defined]

    validate_repo_id(name)
    return Path(constants.HF_HUB_CACHE).expanduser() / f"models--{name.replace('/', '--')}"


def _list_files(name: str, revision: str) -> tuple[str, list[str]]:
    """The commit, and its files with the weights last, so that a copy with weights is whole."""
    from huggingface_hub import HfApi

    asked = None if revision == "main" else revision
    found = HfApi().model_info(name, revision=asked, timeout=_SECONDS_TO_ANSWER)
    files = [each.rfilename for each in found.siblings or () if _WANTED.fullmatch(each.rfilename)]
    weights = [file for file in files if file.endswith(".safetensors")]
    if not found.sha or not found.sha.isalnum():
        raise HubError(name, "the hub named no commit")
    if not weights:
        raise HubError(name, "it has no model.safetensors, and pickled weights are never loaded")
    if "config.json" not in files and not _ADAPTER.issubset(files):
        raise HubError(name, "it has no config.json")
    return found.sha, [file for file in files if file not in weights] + weights


@contextmanager
def _sole_download(name: str, progress: Progress) -> Iterator[None]:
    """Among threads and processes, as under `torchrun`; the others then find the files there."""
    from filelock import FileLock, Timeout

    place = _place_of(name)
    lock = FileLock(place.parent / ".locks" / place.name / "spanscope.lock")
    while not lock.is_locked:
        with _explained(name), suppress(Timeout):
            lock.acquire(timeout=0.5)
        if not lock.is_locked:
            progress(f"Waiting for another download of {name}", 0)
    try:
        yield
    finally:
        lock.release()


def _save(name: str, path: Path, progress: Progress) -> None:
    """Through a file that has no name, which the system removes even if the process is killed."""
    partial = path.with_name(f"{path.name}.partial")
    with _explained(name):
        file = tempfile.TemporaryFile(dir=path.parent)  # noqa: SIM115
    try:
        # Once for each percent. Beside the weights, the other files count for nothing.
        for (percent, size), _ in groupby(_receive(name, path, file)):
            if path.suffix == ".safetensors" and size:
                progress(f"Downloading {name} ({size / 1e6:,.0f} MB)", percent / 100)
            else:
                progress(f"Downloading {name}", 0)
        with _explained(name):
            file.seek(0)
            with partial.open("wb") as copy:
                shutil.copyfileobj(file, copy)
            partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
        with suppress(OSError):  # On a full disk, closing would hide the first error.
            file.close()


def _receive(name: str, path: Path, file: IO[bytes]) -> Iterator[tuple[int, int]]:
    """Yields the percentage so far, and the size. It resumes while each attempt gets further."""
    furthest = 0
    while True:
        try:
            with _explained(name), _request(name, path, file.tell()) as response:
                if response.status_code != 206:
                    file.seek(0)
                    file.truncate()
                rest = int(response.headers.get("Content-Length", 0))
                size = rest and file.tell() + rest
                for chunk in response.iter_bytes():
                    file.write(chunk)
                    yield size and 100 * file.tell() // size, size
            return
        except HubError:
            if file.tell() <= furthest:
                raise
            furthest = file.tell()


@contextmanager
def _request(name: str, path: Path, first_byte: int) -> Iterator[Any]:
    from huggingface_hub import constants, get_session, hf_hub_url
    from huggingface_hub.utils import (  # type: ignore[attr-defined]
        build_hf_headers,
        hf_raise_for_status,
    )

    address = hf_hub_url(name, path.name, revision=path.parent.name)
    headers = build_hf_headers() | {"Accept-Encoding": "identity"}
    if first_byte:
        headers["Range"] = f"bytes={first_byte}-"
    patience = constants.HF_HUB_DOWNLOAD_TIMEOUT
    with get_session().stream("GET", address, headers=headers, timeout=patience) as response:
        hf_raise_for_status(response)
        yield response


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except HubError:
        raise
    except Exception as error:  # The hub's library and its HTTP client each raise their own kinds.
        status = getattr(getattr(error, "response", None), "status_code", None)
        raise (NotOnHub if status == 404 else HubError)(name, _reason(error)) from error


def _reason(error: Exception) -> str:
    from huggingface_hub import constants, errors

    address = urlsplit(constants.ENDPOINT)
    hub = address.hostname
    detail = str(error).strip().partition("\n")[0].removesuffix(".")
    # By name, as the hub's versions use different HTTP clients.
    kinds = {kind.__name__ for kind in type(error).__mro__}
    if isinstance(error, errors.OfflineModeIsEnabled):
        return "HF_HUB_OFFLINE is set, and the cache has no whole copy"
    if isinstance(error, errors.HFValidationError):
        return "it is neither a folder nor a hub id"
    if isinstance(error, errors.HfHubHTTPError) and _is_token_rejected(error.response):
        return f"{hub} rejected your token, so run hf auth login, and unset HF_TOKEN if it is set"
    if isinstance(error, errors.GatedRepoError):
        return f"it is gated, so accept its terms on {hub} and run hf auth login"
    if isinstance(error, errors.RepositoryNotFoundError):
        return f"{hub} has no such model, or it is private"
    if isinstance(error, errors.RevisionNotFoundError):
        return f"{hub} lacks the revision that is needed"
    if isinstance(error, errors.HfHubHTTPError):
        return f"{hub} answered {error.response.status_code} {error.response.reason_phrase}"
    if "TimeoutException" in kinds:
        return f"{hub} did not answer in time"
    if kinds & {"ConnectError", "ProxyError"}:
        has_proxy = getproxies().keys() & {address.scheme, "all"} and not proxy_bypass(str(hub))
        return f"there is no connection to {hub}{' by the proxy' if has_proxy else ''} ({detail})"
    if "TransportError" in kinds:
        return f"the connection to {hub} was lost"
    if isinstance(error, OSError):
        return f"the cache in {constants.HF_HUB_CACHE} cannot be written ({error.strerror})"
    if isinstance(error, json.JSONDecodeError):
        return f"something other than the hub answered for {hub}, such as a network's login page"
    return detail or type(error).__name__


def _is_token_rejected(response: Any) -> bool:
    """Without a token, the hub also answers 401 for a model that does not exist."""
    return response.status_code == 401 and "authorization" in response.request.headers
