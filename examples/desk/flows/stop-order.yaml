# A built-in agent that needs no model: fleetbook call stop-order '{"order": 21}'
description: Looks an order up, and cancels it once a person agrees.
team: support
steps:
  start: {type: start, form: {order: number}, next: order}
  order: {type: tool, tool: orders.look_up, arguments: {order: "{{ form.order }}"}, next: confirm}
  confirm: {type: human, prompt: "{{ order }} Cancel it?", next: cancel, else: keep}
  cancel: {type: tool, tool: orders.cancel, arguments: {order: "{{ form.order }}"}}
  keep: {type: reply, text: "Order {{ form.order }} stays as it is."}
