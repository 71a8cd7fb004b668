//! Dividing the compressed size of a segment among the accounts of its uncompressed bytes.
//!
//! The cost up to each offset is a whole number that does not depend on how the bytes are divided
//! among accounts. So a message costs the same whether or not its fields are told apart.

/// Compressed sizes are counted in fractions of a byte, since most fields take less than one.
pub const FRACTIONS_PER_BYTE: u64 = 1 << 16;

/// A literal, a match or a stored run.
#[derive(Debug, Clone, Copy)]
pub struct CodecToken {
    /// The number of uncompressed bytes that it stands for, which is above 0.
    pub length: u32,
    pub bits: f32,
}

/// A run of consecutive uncompressed bytes that are charged to one account.
#[derive(Debug, Clone, Copy)]
pub struct Span {
    pub account: u32,
    pub length: u32,
}

/// Steps through a job's tokens and spans together, and charges each token to the spans it covers.
pub struct Charger<'a> {
    spans: std::slice::Iter<'a, Span>,
    /// The part of the current span that no token has covered yet.
    span: Span,
    accounts: &'a mut [u64],
    /// The compressed size of the current segment, in fractions of a byte.
    total: u64,
    /// How much of `total` has been charged.
    charged: u64,
    fractions_per_bit: f64,
    /// How many uncompressed bytes of the current segment the tokens have covered so far.
    covered: usize,
}

impl<'a> Charger<'a> {
    /// `accounts` has room for the account of each of the `spans`.
    pub fn new(spans: &'a [Span], accounts: &'a mut [u64]) -> Self {
        let spans = spans.iter();
        let span = Span { account: 0, length: 0 };
        Self { spans, span, accounts, total: 0, charged: 0, fractions_per_bit: 0.0, covered: 0 }
    }

    /// Begins a segment that was compressed to `stream_bytes`, and is charged `cost_bytes`. The two
    /// can differ, since only a unit's first segment pays for the codec's header.
    pub fn begin_segment(&mut self, stream_bytes: usize, cost_bytes: usize) {
        self.total = cost_bytes as u64 * FRACTIONS_PER_BYTE;
        self.charged = 0;
        self.covered = 0;
        self.fractions_per_bit = self.total as f64 / (8 * stream_bytes) as f64;
    }

    /// Charges a block that ends at `end_bit` of the stream. The `tokens` share the whole block in
    /// proportion to their bits, and so also pay for its header and its tables of codes.
    pub fn block(&mut self, tokens: &[CodecToken], end_bit: usize) {
        /// Every token of a block may take no bits at all, and the weights must not add up to 0.
        const LEAST_BITS: f32 = 0.01;
        let weight = |token: &CodecToken| f64::from(token.bits.max(LEAST_BITS));
        let start = self.charged;
        let end = (end_bit as f64 * self.fractions_per_bit) as u64;
        let fractions = end.clamp(start, self.total) - start;
        let scale = fractions as f64 / tokens.iter().map(weight).sum::<f64>();
        let mut so_far = 0.0;
        for token in tokens {
            so_far += weight(token);
            // The cast through `i64` is for speed: a direct cast to `u64` takes more instructions.
            let reached = start + ((so_far * scale) as i64 as u64).min(fractions);
            self.spread(token.length, reached - self.charged);
            self.charged = reached;
            self.covered += token.length as usize;
        }
    }

    /// Charges the remainder from rounding to the account of the segment's last byte. Returns how
    /// many uncompressed bytes the tokens covered.
    pub fn end_segment(&mut self) -> usize {
        self.accounts[self.span.account as usize] += self.total - self.charged;
        self.covered
    }

    /// Shares `fractions` evenly among the next `length` bytes, and charges each to its span's
    /// account.
    #[inline(always)]
    fn spread(&mut self, mut length: u32, mut fractions: u64) {
        if length > self.span.length {
            let rate = fractions / u64::from(length);
            while length > self.span.length {
                let share = rate * u64::from(self.span.length);
                self.accounts[self.span.account as usize] += share;
                length -= self.span.length;
                fractions -= share;
                // If the spans run out, the last account takes the rest. The caller detects that
                // from the count that `end_segment` returns.
                self.span = self.spans.next().copied().unwrap_or(Span { length, ..self.span });
            }
        }
        self.accounts[self.span.account as usize] += fractions;
        self.span.length -= length;
    }
}
