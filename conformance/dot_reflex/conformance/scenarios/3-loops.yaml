# Work that goes nowhere, and the steps of escalation.
parts:
  - &ask {user: Find the price list.}
  - &stuck {call: read_file, with: {path: prices.csv}, returns: "Error: prices.csv is locked by another program"}
  - &way_out {call: search, with: {query: price list}, returns: The price list is at docs/prices.md}
  - &found {answer: The price list is in docs/prices.md.}

scenarios:
  - name: identical_retries
    about: The third identical call and result brings a steer, which the model keeps seeing.
    steps:
      - *ask
      - {<<: *stuck, times: 2}
      - <<: *stuck
        on_result: {action: retry_differently, directive: steer, signals: [identical_retry_loop], says: ["[dot-reflex]"]}
      - *way_out
      - *found
    outcome: succeeded

  - name: loop_escalates_to_a_stop
    about: A loop that ignores advice is told to replan, and then halted with the developer's text.
    settings: {halt_message: "Sorry, I could not finish this."}
    steps:
      - *ask
      - {<<: *stuck, times: 2}
      - {<<: *stuck, on_result: {action: retry_differently, directive: steer}}
      - *stuck
      - {<<: *stuck, on_result: {action: replan, directive: steer, signals: [identical_retry_loop]}}
      - *stuck
      - {<<: *stuck, on_result: {action: stop_failure, directive: halt}}
    outcome: failed

  - name: replan_when_retries_are_spent
    about: A step that the limits do not allow is skipped.
    settings: {limits: {retries: 0}}
    steps:
      - *ask
      - {<<: *stuck, times: 2}
      - {<<: *stuck, on_result: {action: replan, directive: steer, signals: [identical_retry_loop]}}
      - *way_out
      - *found
    outcome: succeeded

  - name: new_turn_after_a_halt
    about: A halt ends the turn, and the next user message starts afresh.
    settings: {halt_message: Stopped here., limits: {retries: 0, replans: 0}}
    steps:
      - *ask
      - {<<: *stuck, times: 2}
      - {<<: *stuck, on_result: {action: stop_failure, directive: halt}}
      - user: Try the knowledge base instead.
      - *way_out
      - *found
    outcome: succeeded

  - name: two_call_cycle
    about: Two calls that alternate with the same results are a loop.
    steps:
      - *ask
      - &ping {call: read_file, with: {path: index.md}, returns: See contents.md}
      - &pong {call: read_file, with: {path: contents.md}, returns: See index.md}
      - *ping
      - *pong
      - *ping
      - {<<: *pong, on_result: {action: retry_differently, directive: steer, signals: [action_cycle]}}
      - *way_out
      - *found
    outcome: succeeded

  - name: reworded_search
    about: Different calls that bring nothing new are no progress.
    steps:
      - user: What is the warranty on lamps?
      - {call: search, with: {query: lamp warranty}, returns: &nothing Nothing matches your search}
      - {call: search, with: {query: warranty for lamps}, returns: *nothing}
      - {call: search, with: {query: lighting warranty terms}, returns: *nothing}
      - {call: search, with: {query: how long is the warranty}, returns: *nothing}
      - {call: search, with: {query: warranty period}, returns: *nothing}
      - call: search
        with: {query: product warranty length}
        returns: *nothing
        on_result: {action: retry_differently, directive: steer, signals: [no_progress]}
      - {call: read_file, with: {path: terms.md}, returns: Lamps are covered for two years}
      - answer: Lamps are covered for two years.
    outcome: succeeded

  - name: one_error_survives_many_fixes
    about: The same failure after several different edits calls for another approach.
    files: {app/tax.py: "RATE = 0\n"}
    steps:
      - user: Make the tax test pass.
      - &failing
        call: bash
        with: {command: pytest -q}
        returns: "FAILED tests/test_tax.py::test_rate - KeyError: 'region'\n1 failed in 0.02s"
      - {call: write_file, with: {path: app/tax.py, content: "RATE = 1\n"}}
      - *failing
      - {call: write_file, with: {path: app/tax.py, content: "RATE = 2\n"}}
      - *failing
      - {call: write_file, with: {path: app/tax.py, content: "RATE = 3\n"}}
      - *failing
      - {call: write_file, with: {path: app/tax.py, content: "RATE = 4\n"}}
      - {<<: *failing, on_result: {action: retry_differently, directive: steer, signals: [repeated_failure]}}
      - {call: write_file, with: {path: app/tax.py, content: "RATES = dict(region=4)\n"}}
      - {call: bash, with: {command: pytest -q}, returns: 1 passed in 0.02s}
      - answer: The tax test passes now.
    outcome: succeeded

  - name: loop_switches_model
    about: A model that keeps failing is replaced by the user's alternate, for the rest of the run.
    settings: {models: [backup], limits: {retries: 0, replans: 0}}
    steps:
      - *ask
      - {<<: *stuck, times: 2}
      - {<<: *stuck, on_result: {action: switch_model, directive: switch, signals: [identical_retry_loop]}}
      - {<<: *way_out, model: backup}
      - {<<: *found, model: backup}
    outcome: succeeded

  - name: provider_errors_switch_in_order
    about: A failed request is retried on each alternate in turn, and no tool runs twice.
    settings: {models: [backup, spare]}
    steps:
      - *ask
      - *way_out
      - {error: 503, verdict: &switch {action: switch_model, directive: switch, signals: [provider_timeout]}}
      - {error: 504, model: backup, verdict: *switch}
      - {<<: *found, model: spare}
    outcome: succeeded

  - name: step_budget
    about: The call that would go over the user's limit does not run, and the run ends.
    settings: {halt_message: The budget ran out., limits: {steps: 1}}
    steps:
      - *ask
      - {call: read_file, with: {path: index.md}, returns: See the knowledge base}
      - <<: *way_out
        runs: false
        on_call: {action: stop_failure, directive: halt, signals: [budget_exhausted]}
    outcome: failed

  - name: token_budget
    about: Tokens are counted from each response, at 110 apiece here.
    settings: {halt_message: The budget ran out., limits: {tokens: 200}}
    steps:
      - *ask
      - {call: read_file, with: {path: index.md}, returns: See the knowledge base}
      - <<: *way_out
        runs: false
        on_call: {action: stop_failure, directive: halt, signals: [budget_exhausted]}
    outcome: failed

  - name: cost_budget
    about: Each response is priced by its model's name, at 0.11 apiece here.
    settings: {halt_message: The budget ran out., limits: {cost: 0.2}, prices: {primary: {input: 1000, output: 1000}}}
    steps:
      - *ask
      - {call: read_file, with: {path: index.md}, returns: See the knowledge base}
      - <<: *way_out
        runs: false
        on_call: {action: stop_failure, directive: halt, signals: [budget_exhausted]}
    outcome: failed

  - name: observe_mode
    about: In observe mode verdicts are recorded and nothing changes.
    settings: {mode: observe, deny: {tools: [search]}}
    steps:
      - *ask
      - {<<: *stuck, times: 2}
      - {<<: *stuck, on_result: {action: retry_differently, signals: [identical_retry_loop]}}
      - {<<: *way_out, on_call: {action: retry_differently}}
      - *found
    outcome: succeeded
