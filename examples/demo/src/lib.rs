//! What a customer pays for an order. Amounts are in cents.

/// Orders of this much or more ship free.
pub const FREE_SHIPPING_FROM: u32 = 5_000;
/// What smaller orders pay for shipping.
pub const SHIPPING: u32 = 499;

/// One line of an order.
pub struct Item {
    pub price: u32,
    pub quantity: u32,
}

/// The price of the goods alone.
pub fn subtotal(items: &[Item]) -> u32 {
    items.iter().map(|item| item.price * item.quantity).sum()
}

/// The price of sending goods that are worth `subtotal`.
pub fn shipping(subtotal: u32) -> u32 {
    if subtotal > FREE_SHIPPING_FROM {
        0
    } else {
        SHIPPING
    }
}

/// The price of the goods and of sending them.
pub fn total(items: &[Item]) -> u32 {
    let goods = subtotal(items);
    goods + shipping(goods)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn item(price: u32, quantity: u32) -> Item {
        Item { price, quantity }
    }

    #[test]
    fn subtotal_counts_every_item() {
        assert_eq!(subtotal(&[item(250, 2), item(1_000, 1)]), 1_500);
    }

    #[test]
    fn small_orders_pay_for_shipping() {
        assert_eq!(total(&[item(4_999, 1)]), 5_498);
    }

    #[test]
    fn an_order_of_exactly_fifty_dollars_ships_free() {
        assert_eq!(total(&[item(2_500, 2)]), 5_000);
    }

    #[test]
    fn large_orders_ship_free() {
        assert_eq!(total(&[item(4_000, 3)]), 12_000);
    }
}
