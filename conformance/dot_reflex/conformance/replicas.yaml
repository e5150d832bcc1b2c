# Played with a new driver, and so a new supervisor, for each turn and each pause. They share only the store.
name: moves_between_replicas
about: Whichever replica takes a turn, the conversation is one run with one budget, and an approval works once.
settings: {approve: {tools: [get_order]}, limits: {steps: 2}, halt_message: The budget ran out.}
person: {by: pause, approves: true}
steps:
  - user: Refund order A-17.
  - {call: send_refund, with: {order_id: A-17, amount: 30}, returns: Refund R-1 accepted}
  - answer: The refund of 30 EUR is on its way.
  - user: Where is order B-2?
  - {call: get_order, with: {order_id: B-2}, returns: B-2 is in the depot, on_call: {action: ask_human, directive: pause}}
  - answer: It is in the depot.
  - user: Refund that one too.
  - call: send_refund
    with: {order_id: B-2, amount: 12}
    runs: false
    on_call: {action: stop_failure, directive: halt, signals: [budget_exhausted]}
outcome: failed
