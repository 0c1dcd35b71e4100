"""Tells a session what its hooks would, in this process and on the workspace's clock."""


def tell_at_start(workspace, session, start):
    workspace.catch_up()
    return workspace.delivery.at_start(session, start)


def tell_at_prompt(workspace, session, prompt):
    workspace.catch_up(ask_git=False)
    return workspace.delivery.at_prompt(session, prompt)
