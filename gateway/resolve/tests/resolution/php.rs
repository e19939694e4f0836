//! Tests the resolution of PHP.

use crate::check;

const CART: (&str, &str) = (
    "src/Cart.php",
    r"<?php
namespace Shop;
interface Priced { function total($rate); }
class Cart implements Priced {
    function total($rate) {} /*def*/
    static function make(): static {}
    function add() { return $this; }
}
class Tax { function total($rate) {} }
",
);

/// Checks the calls of `Cart::total` in one further file.
#[track_caller]
fn check_total(text: &str) {
    check("total", &[CART, ("app/main.php", text)]);
}

#[test]
fn class_names_follow_namespaces_and_imports() {
    check_total(
        r"<?php
namespace App;
use Shop\{Cart as Basket, Tax};
use Shop as Store;
use Vendor\Cart;
function run(Basket $a, Tax $b, Cart $c, \Shop\Cart $d, Store\Cart $e, \shop\CART $f, $g) {
    $a->total(1); /*yes*/
    $b->total(1); /*no*/
    $c->total(1); /*no*/
    $d?->total(1); /*yes*/
    $e->total(1); /*yes*/
    $f->total(1); /*yes*/
    $g->total(1, 2); /*maybe*/
    $g->total(...$a); /*maybe*/
    $g->total(); /*no*/
    total(1); /*no*/
    Basket::make()->add()->total(1); /*yes*/
    array_map([$a, 'total'], []); /*yes*/
    array_map($a->total(...), []); /*yes*/
}",
    );
}

#[test]
fn functions_fall_back_to_the_global_namespace() {
    let calls = r"<?php
namespace App {
    class Config {}
    config(); /*yes*/
    \Shop\config(); /*no*/
    $cart->config(); /*no*/
    $config = function () {};
    config(); /*yes*/
    $config(); /*no*/
}
namespace Shop {
    function config() {}
    config(); /*no*/
    \config(); /*yes*/
}
namespace Other {
    use function Shop\config;
    use function config as setting;
    config(); /*no*/
    setting(); /*yes*/
}";
    check("config", &[("a.php", "<?php\nfunction config() {} /*def*/"), ("b.php", calls)]);
}

#[test]
fn class_words_and_overriding() {
    check_total(
        r"<?php
namespace Shop;
class Gift extends Cart {
    function run(Priced $priced) {
        $this->total(1); /*yes*/
        self::total(1); /*yes*/
        static::total(1); /*yes*/
        (new static)->total(1); /*yes*/
        $priced->total(1); /*maybe*/
    }
}
class Free extends Cart {
    function total($rate) {
        parent::total(1); /*yes*/
        $this->total(1); /*no*/
        new class($this->total(1)) extends Cart { /*no*/
            function run() {
                $this->total(1); /*yes*/
            }
        };
    }
}",
    );
}

#[test]
fn traits_hide_base_classes_and_join_interfaces() {
    let text = r"<?php
trait Logs {
    function write() {} /*def*/
}
trait Taps { function write() {} }
trait Calls { function run() {
    $this->write(); /*maybe*/
} }
interface Writer { function write(); }
interface Unrelated { function write(); }
class Base { function write() {} }
class Cart extends Base implements Writer {
    use Logs;
}
class Both { use Taps, Logs { Logs::write insteadof Taps; } }
function run(Cart $cart, Both $both, Base $base, Writer $writer, Unrelated $other) {
    $cart->write(); /*yes*/
    $both->write(); /*yes*/
    $base->write(); /*maybe*/
    $writer->write(); /*maybe*/
    $other->write(); /*no*/
    (new Base)->write(); /*no*/
}";
    check("write", &[("a.php", text)]);
}

#[test]
fn properties_and_docblocks_have_types() {
    check_total(
        r"<?php
namespace Shop;
/** @template T */
class Box {
    /** @return T */
    function get() {}
    /** @param callable(T): void $visit */
    function each($visit) {}
}
/** @extends Box<Cart> */
class CartBox extends Box {}
class Till {
    private ?Cart $typed;
    private $assigned;
    /** @var array<string, Cart> */
    private array $map;
    private static Cart|false $shared;
    function __construct(private Cart $promoted, Cart $cart) { $this->assigned = $cart; }
    function typed(): Tax {}
    /**
     * @param Cart[] $list
     * @param \Generator<Cart> $lazy
     * @param Forgotten $lost
     */
    function run(array $list, $lazy, $lost, CartBox $box) {
        $this->typed->total(1); /*yes*/
        $this->typed()->total(1); /*no*/
        $this->assigned->total(1); /*yes*/
        $this->promoted->total(1); /*yes*/
        $this->map['a']->total(1); /*yes*/
        self::$shared->total(1); /*yes*/
        foreach ($list as $key => $item) $item->total(1); /*yes*/
        foreach ($lazy as $item) $item->total(1); /*yes*/
        array_map(fn ($item) => $item->total(1), $list); /*yes*/
        end($list)->total(1); /*yes*/
        $box->get()->total(1); /*yes*/
        $box->each(function ($item) { $item->total(1); }); /*yes*/
        $lost->total(1); /*maybe*/
        /** @var Cart $found */
        $found = find();
        $found->total(1); /*yes*/
    }
}",
    );
}

#[test]
fn variables_follow_the_control_flow() {
    check_total(
        r"<?php
namespace Shop;
$global = new Tax;
function run($any, $other, Tax $tax) {
    $global->total(1); /*maybe*/
    $item = new Cart;
    $item = new Tax;
    $item->total(1); /*no*/
    while ($any) {
        $item->total(1); /*maybe*/
        $item = $any;
    }
    if ($any) {
        $item = new Cart;
        $item->total(1); /*yes*/
    }
    $item->total(1); /*maybe*/
    if ($any instanceof Cart && $any->total(1)) {} /*yes*/
    $any->total(1); /*maybe*/
    if (!$other instanceof Cart) { return; }
    $other->total(1); /*yes*/
    function () use ($other) { $other->total(1); }; /*yes*/
    function () { $tax->total(1); }; /*maybe*/
    fn (Cart $tax) => $tax->total(1); /*yes*/
    $tax->total(1); /*no*/
    [$tax] = $any;
    $tax->total(1); /*maybe*/
    try {} catch (Cart $error) { $error->total(1); } /*yes*/
}",
    );
}

#[test]
fn forwarded_calls_stay_possible() {
    check_total(
        r"<?php
namespace Shop;
class Proxy extends \Vendor\Base { function __call($name, $arguments) {} }
class Carts extends \Illuminate\Support\Facades\Facade {}
function run(Proxy $proxy, string $class, object $object) {
    $proxy->total(1); /*maybe*/
    Carts::total(1); /*maybe*/
    \Carts::total(1); /*maybe*/
    $class::total(1); /*maybe*/
    $object->total(1); /*maybe*/
    \Vendor\Sums::total(1); /*no*/
}",
    );
}

#[test]
fn private_methods_are_hidden_from_other_files() {
    let class = "<?php class Cart {\nprivate function fee() {} /*def*/\n}";
    let outside = "<?php $any->fee(); /*no*/";
    let mixin = "<?php trait Fees { function run() {\n$this->fee(); /*maybe*/\n} }";
    check("fee", &[("a.php", class), ("b.php", outside), ("c.php", mixin)]);
}

#[test]
fn constructors_are_called_through_their_class() {
    let text = r"<?php
namespace Shop;
class Cart {
    function __construct() {} /*def*/
    static function make() {
        new self(); /*yes*/
        new static(); /*yes*/
    }
}
class Gift extends Cart { function __construct() {
    parent::__construct(); /*yes*/
} }
new Cart; /*yes*/
new \Vendor\Cart(); /*no*/
";
    check("__construct", &[("a.php", text)]);
}

#[test]
fn properties_are_narrowed_and_may_be_documented_on_the_class() {
    check_total(
        r"<?php
namespace Shop;
/** @property-read Cart $magic */
class Till {
    private object $held;
    function run($any) {
        if ($this instanceof Tax) {}
        $this->magic->total(1); /*yes*/
        if ($this->held instanceof Cart) {
            $this->held->total(1); /*yes*/
            $this->held = $any;
            $this->held->total(1); /*maybe*/
        }
        $this->held->total(1); /*maybe*/
    }
}",
    );
}

#[test]
fn a_subclass_may_add_an_interface() {
    let text = r"<?php
interface Priced {
    function total(); /*def*/
}
class Node implements Countable {}
class Leaf implements Countable {}
class Cart extends Node implements Priced { function total() {} }
function run(Node $node, Leaf $leaf) {
    $node->total(); /*maybe*/
    $leaf->total(); /*no*/
}";
    check("total", &[("a.php", text)]);
}

#[test]
fn cycles_and_malformed_docblocks_are_harmless() {
    check_total(
        r"<?php
trait First { use Second; }
trait Second { use First; }
class Ring extends Ring { use First; }
/** @param array<é, {( $a @param array{ $b @return @template @var $ */
function run($a, $b, Ring $ring) {
    while ($a = $a->next()) $a->total(1); /*maybe*/
    $ring->total(1); /*maybe*/
}",
    );
}
