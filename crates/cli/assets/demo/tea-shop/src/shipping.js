const FLAT_CENTS = 490;

export function shippingCents(orderCents) {
  return FLAT_CENTS;
}
