"""tree-sitter's JavaScript grammar."""

import tree_sitter_javascript
from tree_sitter import Language

LANGUAGE = Language(tree_sitter_javascript.language())
