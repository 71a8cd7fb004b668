//! What a budget measures in one file: the bytes that it matches, and those that it may match.

use std::sync::Arc;

use super::Budget;
use crate::base::error::{Error, ErrorKind};
use crate::base::path::EXTERNAL;
use crate::base::pattern::Pattern;
use crate::base::remark::{Remark, remark};
use crate::base::setting::Setting;
use crate::count::dialect::Dialect;
use crate::count::plan::{FILE_KEY, Plan};
use crate::input::FileFacts;
use crate::input::recording::HAS_NO_TIME;
use crate::profile::unseen::{self, Severity, Unseen};
use crate::profile::{Coverage, Profile, ROOT, Sizes, Target, Units, is_second};

pub type Measurement = Result<Amount, WhyUnmeasured>;

/// All that one budget covers in some files.
#[derive(Debug, Clone, Default)]
pub struct Amount {
    pub bytes: u64,
    pub largest_payload: u64,
    /// The size of the whole files, of which `max_share` allows a part.
    pub total: u64,
    /// The count of the budget's `per` pattern.
    pub units: Units,
    pub unseen: UnseenAmount,
}

/// What may belong to an [`Amount`], but was not seen.
#[derive(Debug, Clone, Default)]
pub struct UnseenAmount {
    pub bytes: u64,
    /// The largest that a payload may be. A verdict takes the larger of this and the largest that
    /// was seen, and not their sum.
    pub largest_payload: u64,
    pub units: u64,
    /// The cause that has no bound if there is one, and else the largest.
    pub worst: Option<Arc<UnseenCause>>,
}

/// One unseen row or file, for the message that refuses a verdict.
#[derive(Debug)]
pub struct UnseenCause {
    severity: Severity,
    /// Names the file, the row, its bytes and the way out.
    pub description: Remark,
}

impl Amount {
    /// The amount of something of which only the size as stored is known.
    pub fn stored(bytes: u64) -> Self {
        Self { bytes, ..Self::default() }
    }

    pub fn add(&mut self, more: &Self) {
        self.bytes = self.bytes.saturating_add(more.bytes);
        self.largest_payload = self.largest_payload.max(more.largest_payload);
        self.total = self.total.saturating_add(more.total);
        self.units.add(more.units);
        let unseen = &mut self.unseen;
        unseen.bytes = unseen.bytes.saturating_add(more.unseen.bytes);
        unseen.largest_payload = unseen.largest_payload.max(more.unseen.largest_payload);
        unseen.units = unseen.units.saturating_add(more.unseen.units);
        if let Some(cause) = &more.unseen.worst {
            unseen.keep_if_worst(cause.clone());
        }
    }
}

impl UnseenAmount {
    /// Whether the bytes stand for at most their own size. Compressed ones may stand for more.
    pub fn has_bound(&self) -> bool {
        self.worst.as_ref().is_none_or(|cause| !cause.severity.is_unbounded)
    }

    fn keep_if_worst(&mut self, cause: Arc<UnseenCause>) {
        if self.worst.as_ref().is_none_or(|worst| cause.severity > worst.severity) {
            self.worst = Some(cause);
        }
    }

    /// Keeps `unseen`, which lies in the file called `name`, if it is the worst cause so far.
    fn add_cause(&mut self, unseen: &Unseen, name: &str, profile: Option<&Profile>) {
        self.keep_if_worst(Arc::new(UnseenCause {
            severity: unseen.severity(),
            description: unseen.describe_in(name, profile),
        }));
    }
}

/// Why a file has no amount at all.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum WhyUnmeasured {
    /// The file is one of several that a stored result does not tell apart.
    SummedWithOthers,
    /// The budget is for each second, and the trace does not say how long it ran.
    NoTime,
}

impl WhyUnmeasured {
    /// The error that ends a check, for the file or the files called `name`.
    pub fn error(self, name: &str) -> Error {
        let cause = match self {
            Self::SummedWithOthers => remark![
                "it sums several files, so it cannot stand for some of them; save it with ",
                Setting::SplitBy.with(FILE_KEY),
                ", or give the budget `sum = true` over them all",
            ],
            Self::NoTime => {
                format!("per = \"second\" needs the time that a trace covers, and it {HAS_NO_TIME}")
                    .into()
            }
        };
        cannot_be_measured(name, cause)
    }
}

pub fn cannot_be_measured(name: &str, cause: impl Into<Remark>) -> Error {
    Error::new(ErrorKind::Input, remark![format!("{name} cannot be measured: "), cause])
}

/// A budget whose patterns have been looked up in the schema, so that it can measure many files.
pub struct ResolvedBudget<'g> {
    pub budget: &'g Budget,
    /// The budget's path or, without one, the root message.
    pub path: Target<'g>,
    per: Option<Target<'g>>,
}

impl<'g> ResolvedBudget<'g> {
    pub fn new(budget: &'g Budget, plan: &'g Plan) -> Self {
        let path = budget.path.as_ref().map_or(Pattern::root(), |path| &path.value);
        let per = budget.per.as_ref().map(|per| Target::new(&per.value, Some(plan)));
        Self { budget, path: Target::new(path, Some(plan)), per }
    }

    /// What the budget measures in `profile`, which is that of one file or of several together.
    /// `name` is what messages call it.
    pub fn measure(&self, profile: &Profile, name: &str) -> Measurement {
        let budget = self.budget;
        let rows = &profile.rows;
        let total = rows[ROOT].sizes().measured(budget.is_compressed);
        let mut amount = Amount { total, ..Amount::default() };
        let sizes = if budget.needs_messages() {
            let coverage = profile.coverage(&self.path);
            amount.unseen = self.unseen_amount(&coverage, name, Some(profile));
            rows.sum(&coverage.matched)
        } else {
            rows[ROOT].sizes()
        };
        for missing in profile.files.iter().filter_map(unseen::missing_from) {
            amount.unseen.add_cause(&missing, name, None);
        }
        // Without a path, the bytes are those of whole files, but the largest payload is a message's.
        amount.largest_payload = sizes.largest_payload;
        amount.bytes = match budget.path {
            Some(_) => sizes.measured(budget.is_compressed),
            None => whole_bytes(profile, budget.is_compressed),
        };
        self.add_skipped_text(&mut amount, &profile.files, name);
        self.add_units(&mut amount, profile, name)?;
        Ok(amount)
    }

    /// What the budget measures in a file that has no profile of its own. The caller has summed
    /// what is `matched`, and has made sure that no row of the file is unseen.
    pub fn measure_without_profile(&self, file: &FileFacts, matched: Amount) -> Amount {
        let mut amount = Amount { total: file.total_bytes, ..matched };
        if self.budget.is_of_stored_bytes() {
            amount.bytes = file.own_bytes().saturating_add(data_file_bytes(file));
        }
        // Content that is absent, as behind a Git LFS pointer, matters to every budget. Content that
        // is there but was not read, as in a closed archive, matters only to one about messages.
        let unseen = if self.budget.needs_messages() {
            unseen::without_row_in(file)
        } else {
            unseen::missing_from(file)
        };
        let coverage = Coverage { matched: Vec::new(), unseen: Vec::from_iter(unseen) };
        amount.unseen = self.unseen_amount(&coverage, &file.path, None);
        self.add_skipped_text(&mut amount, std::slice::from_ref(file), &file.path);
        amount
    }

    /// Counts as unseen the parts of JSON or text format that were skipped. Unlike other unseen
    /// bytes, they lie in no message's size. So they may add to the largest payload, and to the
    /// compressed size of a whole file.
    fn add_skipped_text(&self, amount: &mut Amount, files: &[FileFacts], name: &str) {
        let unseen = &mut amount.unseen;
        for skipped in files.iter().filter_map(unseen::skipped_in) {
            let bytes = skipped.sizes.bytes;
            let largest = amount.largest_payload.saturating_add(bytes);
            unseen.largest_payload = unseen.largest_payload.max(largest);
            if self.budget.path.is_none() && self.budget.is_compressed {
                unseen.bytes = unseen.bytes.saturating_add(bytes);
            }
            unseen.add_cause(&skipped, name, None);
        }
    }

    fn unseen_amount(
        &self,
        coverage: &Coverage,
        name: &str,
        profile: Option<&Profile>,
    ) -> UnseenAmount {
        let sizes = coverage.unseen_sizes();
        let mut amount =
            UnseenAmount { largest_payload: sizes.largest_payload, ..UnseenAmount::default() };
        // The size of a whole file has these bytes in it already.
        if self.budget.path.is_some() {
            amount.bytes = sizes.measured(self.budget.is_compressed);
        }
        if let Some(worst) = coverage.worst_unseen() {
            amount.add_cause(worst, name, profile);
        }
        amount
    }

    /// Adds the count that the budget divides by, if it has a `per`.
    fn add_units(
        &self,
        amount: &mut Amount,
        profile: &Profile,
        name: &str,
    ) -> Result<(), WhyUnmeasured> {
        let Some(per) = &self.per else { return Ok(()) };
        amount.units = profile.units(per.pattern);
        let mut roots = profile.files.iter().filter_map(|file| file.root.as_deref());
        let is_trace = roots.any(|root| Dialect::of_root(root).is_some_and(Dialect::has_time));
        // For a trace, `second` is a time. For any other input it is a field's name.
        if is_trace && is_second(per.pattern) {
            let lacks_time = amount.units.count == 0 && amount.bytes > 0;
            return if lacks_time { Err(WhyUnmeasured::NoTime) } else { Ok(()) };
        }
        // Here `per` is a pattern. The count of its coverage replaces the one above, since a coverage
        // also tells what is unseen.
        let coverage = profile.coverage(per);
        amount.units.count = profile.rows.sum(&coverage.matched).count;
        if per.pattern.is_root() {
            // An empty file reads as a message, but is as likely a marker such as `_SUCCESS`.
            let empty = profile.files.iter().filter(|file| file.total_bytes == 0);
            let empty_messages = empty.map(|file| file.messages).sum();
            amount.units.count = amount.units.count.saturating_sub(empty_messages);
        }
        amount.unseen.units = coverage.unseen_sizes().count;
        if let Some(worst) = coverage.worst_unseen() {
            amount.unseen.add_cause(worst, name, Some(profile));
        }
        Ok(())
    }
}

/// Data files count whole and as stored, since they may hold more than a model refers to.
fn data_file_bytes(model: &FileFacts) -> u64 {
    model.data_files.iter().map(|data| data.input_bytes).fold(0, u64::saturating_add)
}

/// The size of the files in `profile`, as stored or as compressed, with their data files.
fn whole_bytes(profile: &Profile, is_compressed: bool) -> u64 {
    let external = profile.rows.iter().filter(|row| row.is_extra(EXTERNAL));
    let external: Sizes = external.map(|row| row.sizes()).sum();
    let own_bytes = if is_compressed {
        profile.rows[ROOT].compressed_bytes.saturating_sub(external.compressed_bytes)
    } else {
        profile.files.iter().map(FileFacts::own_bytes).sum()
    };
    // A result that is too old to list data files has only the stated lengths of their data.
    let data_bytes = if profile.files.iter().all(|file| file.data_files.is_empty()) {
        external.measured(is_compressed)
    } else {
        profile.files.iter().map(data_file_bytes).sum()
    };
    own_bytes.saturating_add(data_bytes)
}
