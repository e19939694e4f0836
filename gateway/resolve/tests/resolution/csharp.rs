//! Tests the resolution of C#.

use crate::check;

#[test]
fn names_are_found_through_namespaces_usings_and_partial_classes() {
    check("Pay", &[
        ("Shop/Shop.csproj", "<Project><ItemGroup><Using Include=\"Shop.Bills\" /></ItemGroup></Project>"),
        ("Shop/Usings.cs", "global using Shop.Carts;"),
        ("Shop/Cart.cs", "namespace Shop.Carts;\npublic partial class Cart { public void Pay() {} } /*def*/"),
        ("Shop/Cart.More.cs", "namespace Shop.Carts { partial class Cart { void F() { Pay(); this.Pay(); } } } /*yes*/"),
        ("Shop/Bill.cs", "namespace Shop.Bills { class Bill { public void Pay() {} } }"),
        ("Shop/Till.cs", "using Basket = Shop.Carts.Cart;
class Till {
  Cart Current { get; }
  void A(Basket basket, Shop.Carts.Cart cart) { basket.Pay(); cart?.Pay(); Current.Pay(); } /*yes*/
  void B(Dictionary<int, Cart> carts) { carts[1].Pay(); if (carts.TryGetValue(1, out var cart)) cart.Pay(); } /*yes*/
  void C(Cart[] carts) { foreach (var cart in carts.Where(each => each != null)) cart.Pay(); } /*yes*/
  async void D(Task<Cart> task, object any) { (await task).Pay(); if (any is Cart cart) cart.Pay(); } /*yes*/
  void E(Bill bill, List<Cart> carts) { bill.Pay(); carts.Pay(); } /*no*/
  void F(dynamic any) { any.Pay(); } /*maybe*/
}"),
    ]);
}

#[test]
fn extensions_apply_to_their_own_type() {
    let source = "static class Extensions {
  public static int Weigh(this Cart cart, int unit = 1) => 0; /*def*/
  public static int Weigh(this Bill bill) => 0;
}
class Cart {} class Gift : Cart {} class Bill {}
class Till {
  void A(Gift gift) { gift.Weigh(); gift.Weigh(unit: 2); Extensions.Weigh(gift); } /*yes*/
  void B(Bill bill) { bill.Weigh(); Extensions.Weigh(bill); } /*no*/
}";
    check("Weigh", &[("Till.cs", source)]);
}

#[test]
fn a_generic_overload_beats_variable_arguments() {
    let source = "class Log {
  public void Write<T>(string text, T value) {} /*def*/
  public void Write(string text, params object[] values) {}
  void A<U>(U value) { Write(\"\", value); Write(\"\", 1); } /*yes*/
  void B(object[] values) { Write(\"\", values); Write(\"\", 1, 2); Write(\"\"); } /*no*/
}";
    check("Write", &[("Log.cs", source)]);
}

#[test]
fn a_lambda_picks_an_overload_by_whether_it_has_a_value() {
    let source = "class Job {
  static void Run(Action action) {} /*def*/
  static T Run<T>(Func<T> function) => default;
  void Rest() {} int Count() => 0;
  void A() { Run(() => Rest()); } /*yes*/
  void B() { Run(() => Count()); } /*no*/
}";
    check("Run", &[("Job.cs", source)]);
}

#[test]
fn a_lambda_that_is_passed_as_an_expression_tree_has_typed_parameters() {
    let source = "class Cart { public int Due() { return 0; } } /*def*/
class Rules<T> { public void For<P>(Expression<Func<T, P>> property) {} }
class Till {
  void Open(Rules<Cart> rules) { rules.For(cart => cart.Due()); } /*yes*/
}
";
    check("Due", &[("Till.cs", source)]);
}

#[test]
fn a_generic_overload_does_not_implement_a_method_with_a_fixed_type() {
    let source = "class Context {} class Cart {}
interface IRule { void Check(Context context); } /*def*/
class Rule<T> : IRule {
  public void Check(T value) {}
  void IRule.Check(Context context) {}
}
class Till {
  void Open(Rule<Cart> rule) { rule.Check(new Cart()); } /*no*/
}
";
    check("Check", &[("Till.cs", source)]);
}
