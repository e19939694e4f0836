//! The binary encoding of [`Uses`], which is six length-prefixed lists of variable-length
//! integers. Data folder format 2 lacks the last list, which holds the arguments of calls.
//!
//! Names and expressions are numbered in order of first appearance, so the first mention of each is
//! encoded as zero. The lines of the use sites are delta-encoded and stored apart from their
//! expressions, which compresses better.

use crate::uses::{Fact, FactKind, Import, Operator, SymbolExpr, UseRole, UseSite, Uses};

const ROLES: [UseRole; 4] = [UseRole::Other, UseRole::Call, UseRole::Supertype, UseRole::Import];
/// The number in front of the last list, by which a truncated encoding is told from an older one.
const DETAILS_MARK: u32 = 1;

impl Uses {
    /// Encodes the uses. The result is empty for a file whose uses were not extracted.
    pub fn pack(&self) -> Vec<u8> {
        if self.exprs.is_empty() {
            return Vec::new();
        }
        let mut out =
            VarintWriter(Vec::with_capacity(self.names.text.len() + self.sites.len() * 4));
        out.put(self.names.ends.len() as u32);
        self.names.iter().for_each(|name| out.put(name.len() as u32));
        out.0.extend_from_slice(self.names.text.as_bytes());

        out.put(self.exprs.len() as u32);
        let mut names = IdCodec::default();
        self.exprs.iter().for_each(|expr| out.put_expr(*expr, &mut names));

        out.put(self.sites.len() as u32);
        let mut line = 0;
        for site in &self.sites {
            out.put((site.line - line) << 2 | site.role as u32);
            line = site.line;
        }
        let mut expr_ids = IdCodec::default();
        self.sites.iter().for_each(|site| out.put(expr_ids.encode(site.expr)));

        out.put(self.imports.len() as u32);
        for import in &self.imports {
            let flags = u32::from(import.is_wildcard) | u32::from(import.is_reexport) << 1;
            out.put_all([import.line, import.module, import.name, import.alias, flags]);
        }
        out.put(self.facts.len() as u32);
        for fact in &self.facts {
            out.put_all([fact.line, fact.kind as u32, fact.subject, fact.object]);
        }
        if !self.lacks_details {
            // Many languages record no arguments, so trailing zeros are not stored.
            let calls = self.sites.iter().filter(|site| site.role == UseRole::Call);
            let mut arguments: Vec<_> = calls.map(|site| site.arguments).collect();
            arguments
                .truncate(arguments.iter().rposition(|&list| list != 0).map_or(0, |last| last + 1));
            out.put_all([DETAILS_MARK, arguments.len() as u32]);
            arguments.into_iter().for_each(|list| out.put(list));
        }
        out.0
    }

    /// Decodes the result of [`Self::pack`]. Returns `None` if the bytes are damaged.
    pub fn unpack(bytes: &[u8]) -> Option<Self> {
        let mut uses = Self::default();
        if bytes.is_empty() {
            return Some(uses);
        }
        let mut input = VarintReader(bytes);
        let mut end = 0_u32;
        uses.names.ends = input.list(|input| {
            end = end.checked_add(input.take()?)?;
            Some(end)
        })?;
        let (text, rest) = input.0.split_at_checked(end as usize)?;
        uses.names.text = str::from_utf8(text).ok()?.to_owned();
        input.0 = rest;

        let mut names = IdCodec::default();
        uses.exprs = input.list(|input| input.take_expr(&mut names))?;

        let mut line = 0_u32;
        uses.sites = input.list(|input| {
            let delta_and_role = input.take()?;
            line = line.checked_add(delta_and_role >> 2)?;
            Some(UseSite { line, expr: 0, role: ROLES[delta_and_role as usize & 3], arguments: 0 })
        })?;
        let mut expr_ids = IdCodec::default();
        for site in &mut uses.sites {
            site.expr = expr_ids.decode(input.take()?);
        }

        uses.imports = input.list(|input| {
            let line = input.take()?;
            let module = input.take()?;
            let name = input.take()?;
            let alias = input.take()?;
            let flags = input.take()?;
            let is_wildcard = flags & 1 != 0;
            let is_reexport = flags & 2 != 0;
            Some(Import { line, module, name, alias, is_wildcard, is_reexport })
        })?;
        uses.facts = input.list(|input| {
            let line = input.take()?;
            let kind = *FactKind::ALL.get(input.take()? as usize)?;
            Some(Fact { line, kind, subject: input.take()?, object: input.take()? })
        })?;

        uses.lacks_details = input.0.is_empty();
        if !uses.lacks_details {
            input.take().filter(|&mark| mark == DETAILS_MARK)?;
            let calls = uses.sites.iter_mut().filter(|site| site.role == UseRole::Call);
            for (site, arguments) in calls.zip(input.list(VarintReader::take)?) {
                site.arguments = arguments;
            }
        }
        Some(uses)
    }
}

/// Encodes the id that follows the highest id so far as 0, and any other id as itself plus one.
#[derive(Default)]
struct IdCodec(u32);

impl IdCodec {
    fn encode(&mut self, number: u32) -> u32 {
        let code = if number == self.0 + 1 { 0 } else { number + 1 };
        self.0 = self.0.max(number);
        code
    }

    fn decode(&mut self, code: u32) -> u32 {
        let number = code.checked_sub(1).unwrap_or(self.0.saturating_add(1));
        self.0 = self.0.max(number);
        number
    }
}

struct VarintWriter(Vec<u8>);

impl VarintWriter {
    fn put(&mut self, mut number: u32) {
        while number >= 0x80 {
            self.0.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.0.push(number as u8);
    }

    fn put_all<const N: usize>(&mut self, numbers: [u32; N]) {
        numbers.into_iter().for_each(|number| self.put(number));
    }

    fn put_expr(&mut self, expr: SymbolExpr, names: &mut IdCodec) {
        match expr {
            SymbolExpr::Unknown => self.put(0),
            SymbolExpr::Free(name) => self.put_all([1, names.encode(name)]),
            SymbolExpr::Defined(name, line) => self.put_all([2, names.encode(name), line]),
            SymbolExpr::Imported(import) => self.put_all([3, import]),
            SymbolExpr::Member(owner, name) => self.put_all([4, owner, names.encode(name)]),
            SymbolExpr::Call(callee, 0) => self.put_all([5, callee]),
            SymbolExpr::Unary(Operator::Super, subtype) => self.put_all([6, subtype]),
            SymbolExpr::Either(first, second) => self.put_all([7, first, second]),
            SymbolExpr::Scoped(name, scopes) => self.put_all([8, names.encode(name), scopes]),
            SymbolExpr::Builtin(name) => self.put_all([9, names.encode(name)]),
            SymbolExpr::Qualified(owner, name) => self.put_all([10, owner, names.encode(name)]),
            SymbolExpr::Call(callee, arguments) => self.put_all([11, callee, arguments]),
            SymbolExpr::Expected(call, position) => self.put_all([12, call, position]),
            SymbolExpr::Parameter(function, position) => self.put_all([13, function, position]),
            SymbolExpr::Item(tuple, position) => self.put_all([14, tuple, position]),
            SymbolExpr::Generic(base, arguments) => self.put_all([15, base, arguments]),
            SymbolExpr::TypeParameter(name, bounds) => {
                self.put_all([16, names.encode(name), bounds])
            }
            SymbolExpr::Function(parameters, result) => self.put_all([17, parameters, result]),
            SymbolExpr::Record(members) => self.put_all([18, members]),
            SymbolExpr::Named(name, value) => self.put_all([19, names.encode(name), value]),
            SymbolExpr::Unary(operator, operand) => self.put_all([20, operator as u32, operand]),
            SymbolExpr::List(first, rest) => self.put_all([21, first, rest]),
            SymbolExpr::Empty => self.put(22),
        }
    }
}

struct VarintReader<'a>(&'a [u8]);

impl VarintReader<'_> {
    fn take(&mut self) -> Option<u32> {
        let mut number = 0;
        let mut shift = 0;
        loop {
            let (&byte, rest) = self.0.split_first()?;
            self.0 = rest;
            number |= u32::from(byte & 0x7f).checked_shl(shift)?;
            if byte < 0x80 {
                return Some(number);
            }
            shift += 7;
        }
    }

    fn take_expr(&mut self, names: &mut IdCodec) -> Option<SymbolExpr> {
        Some(match self.take()? {
            0 => SymbolExpr::Unknown,
            1 => SymbolExpr::Free(names.decode(self.take()?)),
            2 => SymbolExpr::Defined(names.decode(self.take()?), self.take()?),
            3 => SymbolExpr::Imported(self.take()?),
            4 => SymbolExpr::Member(self.take()?, names.decode(self.take()?)),
            5 => SymbolExpr::Call(self.take()?, 0),
            6 => SymbolExpr::Unary(Operator::Super, self.take()?),
            7 => SymbolExpr::Either(self.take()?, self.take()?),
            8 => SymbolExpr::Scoped(names.decode(self.take()?), self.take()?),
            9 => SymbolExpr::Builtin(names.decode(self.take()?)),
            10 => SymbolExpr::Qualified(self.take()?, names.decode(self.take()?)),
            11 => SymbolExpr::Call(self.take()?, self.take()?),
            12 => SymbolExpr::Expected(self.take()?, self.take()?),
            13 => SymbolExpr::Parameter(self.take()?, self.take()?),
            14 => SymbolExpr::Item(self.take()?, self.take()?),
            15 => SymbolExpr::Generic(self.take()?, self.take()?),
            16 => SymbolExpr::TypeParameter(names.decode(self.take()?), self.take()?),
            17 => SymbolExpr::Function(self.take()?, self.take()?),
            18 => SymbolExpr::Record(self.take()?),
            19 => SymbolExpr::Named(names.decode(self.take()?), self.take()?),
            20 => SymbolExpr::Unary(*Operator::ALL.get(self.take()? as usize)?, self.take()?),
            21 => SymbolExpr::List(self.take()?, self.take()?),
            22 => SymbolExpr::Empty,
            _ => return None,
        })
    }

    fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        let length = self.take()? as usize;
        let mut items = Vec::with_capacity(length.min(self.0.len()));
        for _ in 0..length {
            items.push(item(self)?);
        }
        Some(items)
    }
}
