description: Simulated. Looks an order up, and words a reply.
team: support
steps:
  start: {type: start, form: {order: number}, next: order}
  order: {type: tool, tool: orders.look_up, arguments: {order: "{{ form.order }}"}, next: reply}
  reply: {type: model, system: "Tell the customer where their order is. {{ order }}"}
