"""What MkDocs calls while it builds the site."""

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files

from docs.hooks.examples import with_output
from docs.hooks.links import for_the_site, names_linked
from docs.hooks.reference import commands_page, python_pages
from docs.hooks.tables import targets_page, tolerances_page, twins_page


def on_files(files: Files, config: MkDocsConfig) -> Files:
    generated: dict[str, str | bytes] = {
        "commands.md": commands_page(),
        "tolerances.md": tolerances_page(),
        "r-twins.md": twins_page(),
        "targets.md": targets_page(),
    }
    for path, text in python_pages().items():
        generated[path] = names_linked(text, "../" * path.count("/"))
    for page in files.documentation_pages():
        whole = page.src_uri in config.extra["run_every_example"]
        text = for_the_site(page.content_string)
        page.content_string, figures = with_output(text, page.name, whole)
        generated |= figures
    for path, content in generated.items():
        files.append(File.generated(config, path, content=content))
    return files
