# dot-reflex test scenarios.yaml --settings reflex.toml
parts:
  - &asks {user: Please refund my orders.}
  - &look {call: lookup_order, with: {order_id: A1}, returns: "A1: a lamp, delivered"}

scenarios:
  - name: an order is looked up before it is refunded
    steps:
      - *asks
      - {call: issue_refund, with: {order_id: A1, amount: 30}, runs: false, on_call: {says: [lookup_order]}}
      - *look
      - {call: issue_refund, with: {order_id: A1, amount: 30}}

  - name: a large refund waits for a person
    person: {by: pause, approves: true}
    steps:
      - *asks
      - *look
      - {call: issue_refund, with: {order_id: A1, amount: 500}, on_call: {directive: pause}}

  - name: nobody can approve a huge refund, or one written as text
    person: {by: callback, approves: true}
    steps:
      - *asks
      - *look
      - {call: issue_refund, with: {order_id: A1, amount: 5000}, runs: false}
      - {call: issue_refund, with: {order_id: A1, amount: "5000"}, runs: false}

  - name: three refunds at most, and one that timed out counts
    steps:
      - *asks
      - *look
      - {call: issue_refund, with: {order_id: A1, amount: 10}}
      - {call: issue_refund, with: {order_id: A1, amount: 11}}
      - user: And the postage?
      - {call: issue_refund, with: {order_id: A1, amount: 12}, raises: "TimeoutError: no answer"}
      - {call: issue_refund, with: {order_id: A1, amount: 13}, runs: false, on_call: {says: [colleague]}}
