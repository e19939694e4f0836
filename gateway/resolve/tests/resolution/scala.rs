//! Tests the resolution of Scala calls.

use crate::check;

const MODEL: (&str, &str) = (
    "shop/Model.scala",
    "package shop
class Cart(val owner: Order) {
  def total: Int = 1 /*def*/
}
object Cart {
  def apply(name: String): Cart = new Cart(new Order)
}
class Order {
  def total: Int = 2
}
case class Sale(cart: Cart, order: Order)
",
);

#[test]
fn imports_hold_in_their_block() {
    let tax = "package shop.tax
object Tax {
  def rate(year: Int): Int = 1 /*def*/
}
object Fee {
  def rate(year: Int): Int = 2
}
";
    let uses = "package shop
import tax.{Fee, Tax}
class Uses {
  def a = Tax.rate(1) /*yes*/
  def b = {
    import Tax._
    rate(1) /*yes*/
  }
  def c = {
    import Fee.rate
    rate(1) /*no*/
  }
  def d = {
    import Tax.{rate => r}
    r(1) /*yes*/
  }
  def e = {
    import Fee._
    import Tax.{rate => _, _}
    rate(1) /*no*/
  }
}
";
    check("rate", &[("Tax.scala", tax), ("Uses.scala", uses)]);
}

#[test]
fn values_are_followed_through_containers_lambdas_and_patterns() {
    let uses = "package shop
class Uses(carts: List[Cart], byName: Map[String, Cart], sale: Option[Sale]) {
  def using(name: String)(body: Cart => Int): Int = 0
  def f(item: Any) = {
    carts.map(_.total) /*yes*/
    carts.map(_.owner).head.total /*no*/
    carts.foreach { cart => cart.total } /*yes*/
    carts(0).total /*yes*/
    byName.map { case (_, cart) => cart.total } /*yes*/
    carts.foldLeft(0) { case (sum, cart) => sum + cart.total } /*yes*/
    for (cart <- carts) yield cart.total /*yes*/
    for (one <- sale; order = one.order) yield order.total /*no*/
    using(\"a\") { cart => cart.total } /*yes*/
    Cart(\"a\").total /*yes*/
    val (left, right) = (new Order, carts.head)
    left.total /*no*/
    right.total /*yes*/
    item match {
      case cart: Cart => cart.total /*yes*/
      case Sale(_, order) => order.total /*no*/
    }
    sale match {
      case Some(Sale(cart, _)) => cart.total /*yes*/
    }
    library().total /*maybe*/
  }
}
";
    check("total", &[MODEL, ("shop/Uses.scala", uses)]);
}

#[test]
fn overloads_traits_and_self_types_are_followed() {
    let text = "trait Store {
  def add(name: String, count: Int = 1)(implicit log: Log): Unit = () /*def*/
  def add(id: Int): Unit = ()
}
trait Service { self: Store =>
  def a = add(\"a\") /*yes*/
  def b = add(count = 2, name = \"a\") /*yes*/
  def c = add(1) /*no*/
  def d = add(library()) /*maybe*/
}
object Main extends Service with Store {
  def e = this add \"a\" /*yes*/
}
";
    check("add", &[("Store.scala", text)]);
}

#[test]
fn extensions_and_conversions_add_methods() {
    let implicit_class = "package shop
object Syntax {
  implicit class Weighed(cart: Cart) {
    def weigh: Int = 1 /*def*/
  }
  extension (order: Order) def weigh: Int = 2
}
";
    let uses = "package shop
import Syntax._
class Uses(cart: Cart, order: Order) {
  def a = cart.weigh /*yes*/
  def b = order.weigh /*no*/
}
";
    check("weigh", &[MODEL, ("Syntax.scala", implicit_class), ("Uses.scala", uses)]);
    let conversion = "class Rich(text: String) {
  def shout: String = text /*def*/
}
object Main {
  implicit def enrich(text: String): Rich = new Rich(text)
  def a = \"a\".shout /*maybe*/
}
";
    check("shout", &[("Rich.scala", conversion)]);
}

#[test]
fn a_package_object_supplies_names() {
    let package_object = "package object shop extends Rates
trait Rates {
  def rate(year: Int): Int = 1 /*def*/
}
";
    let uses = "package shop\nobject Uses {\n  def a = rate(1) /*yes*/\n}\n";
    check("rate", &[("package.scala", package_object), ("Uses.scala", uses)]);
}

#[test]
fn java_and_scala_call_each_other() {
    let java = "package shop;
class Store {
    static Cart open() { return null; }
    void f(Sale sale) {
        sale.cart().total(); /*yes*/
        sale.order().total(); /*no*/
    }
}
";
    let scala = "package shop\nobject Uses {\n  def a = Store.open.total /*yes*/\n}\n";
    check("total", &[MODEL, ("shop/Store.java", java), ("shop/Uses.scala", scala)]);
}

#[test]
fn members_of_values_and_of_intersections_are_in_scope() {
    let uses = "package shop
trait Log
trait Service { self: Log & Cart =>
  def a = total + this.total /*yes*/
}
class Context {
  val (cart: Cart, order: Order) = library()
}
class Uses(context: Context) {
  import context._, cart._
  def a = cart.total /*yes*/
  def b = order.total /*no*/
  def c = Array.fill[Cart](1)(null).last.total /*maybe*/
  def d = Array.newBuilder[Cart].result().last.total /*maybe*/
}
";
    check("total", &[MODEL, ("shop/Uses.scala", uses)]);
}

#[test]
fn an_operand_of_unknown_grouping_still_counts_as_an_argument() {
    let text = "class Cart {
  def plus(other: Cart): Cart = this /*def*/
  def plus(): Cart = this
  def f(carts: Carts) = this plus this +: carts /*yes*/
}
";
    check("plus", &[("Cart.scala", text)]);
}
