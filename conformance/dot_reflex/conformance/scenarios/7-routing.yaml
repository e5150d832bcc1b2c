# Pointing the agent at the project's own docs.
parts:
  - &routing {workspace: "{workspace}", context: {user_skills: false}}
  - &docs
    docs/migrations.md: |
      ---
      summary: How to write and apply database schema migrations
      read_when: [adding a database migration, changing the database schema, adding a column to a table]
      ---
      Number each migration.
    docs/queue-runbook.md: |
      ---
      summary: Runbook for a message broker that refuses connections
      read_when: [message broker connection refused, broker is unreachable]
      ---
      Start the broker first.
    docs/brand.md: |
      ---
      summary: Colours, fonts and logo rules for marketing pages
      read_when: [designing a landing page, choosing colours or fonts]
      ---
      Use teal.
    .claude/skills/release-notes/SKILL.md: |
      ---
      name: release-notes
      description: Draft release notes and the changelog from merged pull requests
      ---
      Group by feature.
  - &ask
    user: How do I write a database migration that adds a column to the orders table?
    verdict: {directive: steer, says: [docs/migrations.md]}
  - &read {call: read_file, with: {path: docs/migrations.md}, returns: Number each migration.}
  - &answer {answer: Add a numbered migration file.}

scenarios:
  - name: docs_pointer_reaches_the_model_once
    about: The pointer is in the first request, and is neither repeated nor dropped in the next.
    settings: *routing
    files: *docs
    steps: [*ask, *read, *answer]
    outcome: succeeded

  - name: docs_pointer_is_not_repeated_in_a_chat
    about: Nothing is suggested twice in one conversation.
    settings: *routing
    files: *docs
    steps:
      - *ask
      - *answer
      - user: And a database migration that adds a column to the users table?
      - answer: Do the same, with the next number.
    outcome: succeeded

  - name: no_pointer_for_an_unrelated_prompt
    about: Picking nothing is the common right answer.
    settings: *routing
    files: *docs
    steps:
      - user: What is the capital of Peru?
      - answer: It is Lima.
    outcome: succeeded

  - name: runbook_on_a_repeated_failure
    about: An error too vague to bring a runbook at once does so in the steer that its return earns.
    settings: *routing
    files: *docs
    steps:
      - user: How many jobs are left?
      - &stuck {call: bash, with: {command: ./count-jobs.sh}, returns: "Error: broker connection failed", times: 2}
      - <<: *stuck
        times: 1
        on_result: {action: retry_differently, directive: steer, says: [docs/queue-runbook.md]}
      - {call: read_file, with: {path: docs/queue-runbook.md}, returns: Start the broker first.}
      - {answer: I could not count them. The broker has to be started first., verdict: {action: continue}}
    outcome: unverified
