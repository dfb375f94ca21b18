from tests.support.lsp_fixtures import launch, serve  # noqa: F401
