"""Whether a project declares the package that an import needs."""

import re

from cskill import paths
from cskill.workspace.snapshot import Snapshot

_FILES = ("requirements.txt", "pyproject.toml")
_DISTRIBUTIONS = {
    "attr": "attrs",
    "bs4": "beautifulsoup4",
    "Crypto": "pycryptodome",
    "cv2": "opencv",
    "fitz": "pymupdf",
    "git": "gitpython",
    "google": "protobuf",
    "googleapiclient": "google-api-python-client",
    "grpc": "grpcio",
    "PIL": "pillow",
    "skimage": "scikit-image",
    "sklearn": "scikit-learn",
}
"""Popular packages whose name cannot be told from the name under which they are imported."""


def is_required(snapshot: Snapshot, folder: str, name: str) -> bool:
    spellings = "|".join(
        re.escape(word).replace("_", "[-_]") for word in (name, _DISTRIBUTIONS.get(name, name))
    )
    mention = re.compile(rf"""(?im)(?:^|["'])\s*(?:py(?:thon-)?)?(?:{spellings})(?![a-z])""")
    files = (paths.join(above, file) for above in paths.ancestors(folder) for file in _FILES)
    return any(mention.search(snapshot.text(file) or "") for file in files)
