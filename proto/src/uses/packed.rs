//! The binary encoding of [`Uses`], which is five length-prefixed lists of variable-length
//! integers.
//!
//! Names and expressions are numbered in order of first appearance, so the first mention of each is
//! encoded as zero. The lines of the use sites are delta-encoded and stored apart from their
//! expressions, which compresses better.

use crate::uses::{Fact, FactKind, Import, SymbolExpr, UseRole, UseSite, Uses};

const ROLES: [UseRole; 4] = [UseRole::Other, UseRole::Call, UseRole::Supertype, UseRole::Import];
const FACT_KINDS: [FactKind; 5] =
    [FactKind::Supertype, FactKind::Type, FactKind::Export, FactKind::FileLocal, FactKind::Package];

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
        for expr in &self.exprs {
            match *expr {
                SymbolExpr::Unknown => out.put(0),
                SymbolExpr::Free(name) => out.put_all([1, names.encode(name)]),
                SymbolExpr::Defined(name, line) => out.put_all([2, names.encode(name), line]),
                SymbolExpr::Imported(import) => out.put_all([3, import]),
                SymbolExpr::Member(owner, name) => out.put_all([4, owner, names.encode(name)]),
                SymbolExpr::Result(callee) => out.put_all([5, callee]),
                SymbolExpr::Super(subtype) => out.put_all([6, subtype]),
                SymbolExpr::Either(first, second) => out.put_all([7, first, second]),
            }
        }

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
        uses.exprs = input.list(|input| {
            Some(match input.take()? {
                0 => SymbolExpr::Unknown,
                1 => SymbolExpr::Free(names.decode(input.take()?)),
                2 => SymbolExpr::Defined(names.decode(input.take()?), input.take()?),
                3 => SymbolExpr::Imported(input.take()?),
                4 => SymbolExpr::Member(input.take()?, names.decode(input.take()?)),
                5 => SymbolExpr::Result(input.take()?),
                6 => SymbolExpr::Super(input.take()?),
                7 => SymbolExpr::Either(input.take()?, input.take()?),
                _ => return None,
            })
        })?;

        let mut line = 0_u32;
        uses.sites = input.list(|input| {
            let delta_and_role = input.take()?;
            line = line.checked_add(delta_and_role >> 2)?;
            Some(UseSite { line, expr: 0, role: ROLES[delta_and_role as usize & 3] })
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
            let kind = *FACT_KINDS.get(input.take()? as usize)?;
            Some(Fact { line, kind, subject: input.take()?, object: input.take()? })
        })?;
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

    fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        let length = self.take()? as usize;
        let mut items = Vec::with_capacity(length.min(self.0.len()));
        for _ in 0..length {
            items.push(item(self)?);
        }
        Some(items)
    }
}
