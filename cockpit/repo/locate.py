"""Finds the repo around a folder by reading git's files, which is quicker than asking git.

The hook that runs before every tool call uses this, so it imports only `os`.
"""

import os


def find_repo(folder: str) -> tuple[str, str, str] | None:
    """The top of the checkout, its git folder, and the git folder that all worktrees share."""
    for root in upwards(folder):
        if git_folder := git_folder_of(root):
            common = first_line(os.path.join(git_folder, "commondir"))
            return root, git_folder, os.path.realpath(os.path.join(git_folder, common))
    return None


def upwards(folder: str) -> list[str]:
    """The folder's real path, and then each of its parents."""
    folders = [os.path.realpath(folder)]
    while (parent := os.path.dirname(folders[-1])) != folders[-1]:
        folders.append(parent)
    return folders


def git_folder_of(root: str) -> str | None:
    path = os.path.join(root, ".git")
    if os.path.isfile(path):
        path = os.path.join(root, first_line(path).removeprefix("gitdir: "))
    return os.path.realpath(path) if os.path.lexists(os.path.join(path, "HEAD")) else None


def first_line(path: str) -> str:
    try:
        with open(path, "rb") as file:
            return file.readline(4096).decode(errors="replace").strip()
    except OSError:
        return ""
