"""Commands by the verb that a user has for them. `_command_rules` explains the lines."""

from .._model._steps import Verb
from ._command_rules import CommandTable

_TASK_RUNNERS = "npm pnpm yarn bun make just task rake mix turbo nx gradle gradlew invoke composer poe mise"
_ACTS: dict[Verb, str] = {
    "merge": """
        gh: pr merge
        glab: mr merge|accept
    """,
    "commit": """
        hg svn jj cz: commit|ci
    """,
    "push": """
        hg jj: push
    """,
    "publish": f"""
        gh glab: release create
        docker podman nerdctl: push
        docker podman: build --push
        twine: upload
        semantic-release release-it np:
        {_TASK_RUNNERS}: publish|publish[:-]*|release
    """,
    "migrate": f"""
        manage.py django-admin django artisan flyway dbmate sqlx: migrate !--plan|--check|info
        knex: migrate:latest|migrate:up|migrate:down|migrate:rollback
        alembic flask: upgrade|downgrade
        prisma: migrate dev|deploy
        prisma supabase: db push
        supabase diesel: migration up|run
        drizzle-kit: push|migrate
        sequelize sequelize-cli typeorm rails: db:migrate|db:rollback|db:migrate:undo|migration:run|migration:revert
        goose migrate dbmate: up|down
        liquibase: update
        dotnet: ef database update
        atlas: migrate|schema apply
        wrangler: migrations apply
        {_TASK_RUNNERS}: migrate|db[:-]migrate|db[:-]push|ecto.migrate|migrate[:-]up|migrate[:-]deploy|migrate[:-]prod*
    """,
    "deploy": f"""
        terraform tofu terragrunt helmfile: apply
        pulumi railway azd: up|update|deploy
        kubectl oc: apply|replace
        kubectl oc: set image
        kubectl oc: rollout restart|undo
        helm: install|upgrade|rollback
        argocd: app sync
        gh: workflow run *deploy*|*Deploy*
        vercel: deploy|promote|rollback|redeploy
        vercel: --prod|--production !build|pull|ls|list|env|logs
        aws: cloudformation deploy|update-stack|create-stack
        aws: lambda update-function-code
        aws: ecs update-service
        aws: s3 sync *dist|*dist/|*build|*build/|*public|*public/|*out|*out/ s3://*
        az: deployment create|source
        az: webapp|containerapp up|deploy
        heroku: container:release|releases:rollback|pipelines:promote
        docker: stack deploy
        cap: * deploy
        ansible-playbook: * !--check|-C|--syntax-check|--list-*
        netlify ntl fly flyctl firebase wrangler serverless sls sst cdk cdktf aws-cdk sam eb gcloud: deploy
        copilot kamal supabase skaffold dep mina databricks modal amplify render convex: deploy
        {_TASK_RUNNERS}: deploy|deploy[:_-]*|*[:_-]deploy
    """,
    "delete": """
        kubectl oc: delete
        docker podman nerdctl: rm|rmi
    """,
    "kill": """
        docker podman nerdctl pm2 systemctl supervisorctl: kill|stop
    """,
}
ACTS = CommandTable(_ACTS)
