"""Contained paths: the folder a session works in."""

from typing import TYPE_CHECKING

from agentevolver.discovery import lazy_exports

if TYPE_CHECKING:
    from .copying import copy_entries as copy_entries
    from .dotfiles import hidden_in as hidden_in
    from .dotfiles import holds_user_home as holds_user_home
    from .dotfiles import user_home as user_home
    from .env_files import EnvSecrets as EnvSecrets
    from .file_times import has_settled as has_settled
    from .git_config import check_git_config as check_git_config
    from .git_config import commit_git_config as commit_git_config
    from .ignoring import outer_rules as outer_rules
    from .installation import protect as protect
    from .installation import protect_package as protect_package
    from .installation import protection as protection
    from .installation import route as route
    from .installation import source_folders as source_folders
    from .instructions import MAX_INSTRUCTION_BYTES as MAX_INSTRUCTION_BYTES
    from .instructions import instructions_in as instructions_in
    from .instructions import subfolders_above as subfolders_above
    from .near_names import offering_near_names as offering_near_names
    from .no_links import NO_SURPRISES as NO_SURPRISES
    from .no_links import exact_folder as exact_folder
    from .repository import Repository as Repository
    from .repository import read_git_file as read_git_file
    from .repository import repository_of as repository_of
    from .search import GENERATED_FOLDERS as GENERATED_FOLDERS
    from .search import GREP_HANDLER as GREP_HANDLER
    from .search import SearchResult as SearchResult
    from .search import glob as glob
    from .server import Workspace as Workspace
    from .text import TextFile as TextFile
    from .text import encoding_of as encoding_of
    from .text import is_binary as is_binary
    from .types import DirectoryEntry as DirectoryEntry
    from .types import is_draft as is_draft
    from .types import is_git_hook_or_config as is_git_hook_or_config
    from .unfinished import Unfinished as Unfinished
    from .writable import WRITABLE as WRITABLE
    from .writable import WritableFolders as WritableFolders
else:
    __getattr__ = lazy_exports(__name__)
