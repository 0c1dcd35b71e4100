"""How a risky command is known: its program, then words that are all among its arguments."""

from typing import Literal

Harm = Literal["remove", "history", "data", "infrastructure", "deploy", "publish"]

EFFECTS: dict[Harm, str] = {
    "remove": "removes a folder that is not build output",
    "history": "overwrites or deletes what others may have pulled",
    "data": "destroys stored data",
    "infrastructure": "tears down live resources",
    "deploy": "deploys",
    "publish": "publishes a release, which cannot be taken back",
}

SIGNS: dict[Harm, tuple[str, ...]] = {
    "history": (
        "git push -f|--force|--mirror|--delete",
        "git filter-branch|filter-repo",
        "gh repo|release delete",
    ),
    "data": (
        "dropdb",
        "redis-cli flushall|flushdb|FLUSHALL|FLUSHDB",
        "docker volume rm|prune",
        "docker|docker-compose down -v|--volumes",
        "aws s3 rm|rb --recursive|--force",
    ),
    "infrastructure": (
        "terraform|tofu|pulumi|cdk destroy",
        "kubectl delete|drain",
        "helm uninstall",
        "gcloud|az delete",
    ),
    "deploy": (
        "terraform|tofu|kubectl apply",
        "pulumi up",
        "helm install|upgrade|rollback",
        "cdk|sam|serverless|fly|flyctl|wrangler|firebase|netlify|gcloud|kamal|cap deploy",
        "make|just|task|mise|npm|pnpm|yarn|bun deploy|deploy:prod|deploy-prod",
        "vercel --prod",
        "ansible-playbook|deploy|deploy.sh",
    ),
    "publish": (
        "npm|pnpm|yarn|bun|cargo|uv|poetry|hatch publish",
        "twine upload",
        "docker|gem push",
        "gh release create",
    ),
}
