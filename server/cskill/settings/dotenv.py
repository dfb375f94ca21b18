"""`.env` files, read as the library reads them."""

import re

_NAME = re.compile(r"\.env([.-].*)?|.+\.env")


def is_dotenv(name: str) -> bool:
    return _NAME.fullmatch(name) is not None
