//! Tests the resolution of Kotlin calls.

use crate::check;

const MODEL: (&str, &str) = (
    "shop/Model.kt",
    "package shop
open class Cart(val owner: Order) {
    fun total(): Int = 1 /*def*/
}
class Order {
    fun total(): Int = 2
}
data class Sale(val cart: Cart, val order: Order)
",
);

#[test]
fn top_level_functions_follow_packages_and_imports() {
    let tax = "package shop.tax\nfun rate(): Int = 1 /*def*/\nfun near() = rate() /*yes*/\n";
    check(
        "rate",
        &[
            ("Tax.kt", tax),
            ("Other.kt", "package other\nfun rate() = 2\nfun f() = rate() /*no*/\n"),
            ("A.kt", "package other\nimport shop.tax.rate\nfun a() = rate() /*yes*/\n"),
            ("B.kt", "package b\nimport shop.tax.*\nfun b() = rate() /*yes*/\n"),
            ("C.kt", "package c\nimport shop.tax.rate as r\nfun c() = r() /*yes*/\n"),
            ("D.kt", "package d\nimport lib.rate\nfun d() = rate() /*no*/\n"),
            ("E.kt", "package shop.e\nfun e(rate: Int) = shop.tax.rate() /*yes*/\n"),
            (
                "F.kt",
                "package shop.tax
class F {
    fun rate(year: Int) = 3
    fun a() = rate(1) /*no*/
    fun b(rate: Int) = rate() /*yes*/
}
",
            ),
        ],
    );
}

#[test]
fn values_are_followed_through_containers_and_lambdas() {
    let uses = "package shop
val saved by lazy { Cart(Order()) }
val first get() = Cart(Order())
fun f(carts: List<Cart>, byName: Map<String, Cart>, sale: Sale, orders: Array<Order>) {
    for (cart in carts) cart.total() /*yes*/
    for ((_, cart) in byName) cart.total() /*yes*/
    val (cart, order) = sale
    cart.total() /*yes*/
    order.total() /*no*/
    carts[0].owner.total() /*no*/
    byName[\"a\"]?.total() /*yes*/
    carts.forEach { it.total() } /*yes*/
    carts.map { it.owner }.first().total() /*no*/
    orders.forEach { it.total() } /*no*/
    carts.forEach { run { it.total() } } /*yes*/
    saved.total() /*yes*/
    first.total() /*yes*/
    carts.map(Cart::total) /*yes*/
    val text = \"${cart.total()}\" /*yes*/
    val sum = 1 + cart.total() /*yes*/
    library().total() /*maybe*/
}
";
    check("total", &[MODEL, ("shop/Uses.kt", uses)]);
}

#[test]
fn the_receiver_of_a_lambda_hides_the_class_around_it() {
    let uses = "package shop
fun build(size: Int = 0, block: Cart.() -> Unit) {}
fun Cart.twice() = total() /*yes*/
class Report {
    fun total() = 3
    fun f(cart: Cart) {
        cart.apply { total() } /*yes*/
        with(cart) { this.total() } /*yes*/
        build { total() } /*yes*/
        build(1) { total() } /*yes*/
        cart.let { total() } /*no*/
        library().apply { total() } /*maybe*/
        library().let { total() } /*no*/
    }
}
";
    check("total", &[MODEL, ("shop/Uses.kt", uses)]);
}

#[test]
fn type_tests_narrow_a_variable() {
    let uses = "package shop
fun f(item: Any) {
    if (item is Cart) item.total() /*yes*/
    when (item) {
        is Order -> item.total() /*no*/
        is Cart -> item.total() /*yes*/
    }
    val isFree = item is Cart && item.total() == 0 /*yes*/
    if (item !is Cart) return
    item.total() /*yes*/
}
";
    check("total", &[MODEL, ("shop/Uses.kt", uses)]);
}

#[test]
fn overloads_are_chosen_by_their_arguments() {
    let text = "class Cart {
    fun add(name: String, count: Int = 1, done: () -> Unit = {}) {} /*def*/
    fun add(id: Int) {}
    fun f() {
        add(\"a\") /*yes*/
        add(count = 2, name = \"a\") /*yes*/
        add(\"a\") { } /*yes*/
        add(1) /*no*/
        add(library()) /*maybe*/
    }
}
";
    check("add", &[("Cart.kt", text)]);
}

#[test]
fn extensions_need_a_matching_receiver_and_an_import() {
    let extension = "package ext\nimport shop.Cart\nfun Cart.weigh() = 1 /*def*/\n";
    let uses = "package shop
import ext.weigh
class Big : Cart(Order())
fun Order.weigh() = 2
fun f(big: Big, order: Order) {
    big.weigh() /*yes*/
    order.weigh() /*no*/
    big.run { weigh() } /*yes*/
}
";
    let other = "package other\nimport shop.Cart\nfun Cart.weigh() = 3\nfun f(cart: Cart) = cart.weigh() /*no*/\n";
    check("weigh", &[MODEL, ("Ext.kt", extension), ("Uses.kt", uses), ("Other.kt", other)]);
}

#[test]
fn companions_and_overrides_are_followed() {
    let companion = "class Cart {
    companion object Factory {
        fun create() = Cart() /*def*/
    }
    fun copy() = create() /*yes*/
}
object Orders {
    fun create() = 1
}
fun a() = Cart.create() /*yes*/
fun b() = Cart.Factory.create() /*yes*/
fun c() = Orders.create() /*no*/
";
    check("create", &[("Cart.kt", companion)]);
    let overriding = "interface Priced {
    fun price(year: Int = 0): Int
}
open class Cart : Priced {
    override fun price(year: Int) = 1 /*def*/
}
class Big : Cart() {
    fun a() = super.price(1) /*yes*/
}
fun b(big: Big) = big.price() /*yes*/
fun c(priced: Priced) = priced.price() /*maybe*/
";
    check("price", &[("Priced.kt", overriding)]);
}

#[test]
fn java_and_kotlin_call_each_other() {
    let java = "package shop;
class Store {
    java.util.List<Cart> getCarts() { return null; }
    void f(Sale sale) {
        sale.getCart().total(); /*yes*/
        sale.getOrder().total(); /*no*/
    }
}
";
    let kotlin = "package shop\nfun f(store: Store) = store.carts.map { it.total() } /*yes*/\n";
    check("total", &[MODEL, ("shop/Store.java", java), ("shop/Uses.kt", kotlin)]);
    let named = "@file:JvmName(\"Carts\")\npackage shop\nfun Cart.weigh() = 1 /*def*/\nfun Order.weigh() = 2\n";
    let caller = "package shop;
class Scale {
    void f(Cart cart, Order order) {
        Carts.weigh(cart); /*yes*/
        Carts.weigh(order); /*no*/
    }
}
";
    check("weigh", &[MODEL, ("shop/Weights.kt", named), ("shop/Scale.java", caller)]);
}

#[test]
fn a_property_does_not_hide_a_function_of_its_name() {
    let text = "open class Command
fun Command.option(): Lazy<Int> = lazy { 1 } /*def*/
class Copy : Command() {
    val option by option() /*yes*/
}
class Move(val option: String) : Command() {
    fun f() = option() /*yes*/
}
class Link(val option: () -> Int) : Command() {
    fun f() = option() /*no*/
}
";
    check("option", &[("Command.kt", text)]);
}

#[test]
fn an_extension_of_a_number_needs_that_very_type() {
    let text = "infix fun Byte.mask(bits: Int) = 1 /*def*/
infix fun Long.mask(bits: Int) = 2
fun f(small: Byte, large: Long) {
    small mask 1 /*yes*/
    large mask 1 /*no*/
}
";
    check("mask", &[("Bits.kt", text)]);
}

#[test]
fn operators_and_late_constructors_keep_their_types() {
    let uses = "package shop
class Shelf
// The constructor is internal.
internal constructor(val cart: Cart) {
    operator fun div(name: String): Cart = cart
}
fun a(shelf: Shelf) = shelf.cart.total() /*yes*/
fun b(shelf: Shelf) = (shelf / \"a\").total() /*yes*/
fun c(sale: Sale) = sale.copy().cart.total() /*yes*/
";
    check("total", &[MODEL, ("shop/Uses.kt", uses)]);
}

#[test]
fn an_actual_function_is_called_from_its_own_platform_and_from_common_code() {
    check(
        "now",
        &[
            (
                "src/commonMain/Clock.kt",
                "expect fun now(zone: Int = 0): Long\nfun a() = now() /*yes*/\n",
            ),
            ("src/jvmMain/Clock.kt", "actual fun now(zone: Int) = 1L /*def*/\n"),
            ("src/jvmTest/Test.kt", "fun b() = now(1) /*yes*/\n"),
            ("src/jsMain/Clock.kt", "actual fun now(zone: Int) = 2L\nfun c() = now(1) /*maybe*/\n"),
        ],
    );
}

#[test]
fn a_parameter_that_holds_a_function_hides_functions() {
    let text = "typealias Handler = (Int) -> Unit
fun notify(code: Int) {} /*def*/
fun a(notify: Handler) = notify(1) /*no*/
fun b(notify: Boolean) = notify(1) /*yes*/
";
    check("notify", &[("Notify.kt", text)]);
}

#[test]
fn the_entries_of_an_enum_have_its_methods() {
    let text = "enum class Color {
    RED, BLUE;
    fun hex() = 1 /*def*/
}
fun a() = Color.RED.hex() /*yes*/
fun b() = Color.valueOf(\"RED\").hex() /*yes*/
fun c() = Color.entries.map { it.hex() } /*yes*/
";
    check("hex", &[("Color.kt", text)]);
}
