//! Converting between the facts of a run and the messages that a saved profile keeps them in.

use super::format::{SavedDataFile, SavedFile, SavedPhrase, SavedRecording, SavedWarning};
use crate::base::remark::{Phrase, Remark};
use crate::base::setting::Setting;
use crate::base::text::printable;
use crate::input::recording::Recording;
use crate::input::{DataFile, FileFacts, FileNames, UnknownNames, WhyUnread};

impl From<&FileFacts> for SavedFile {
    fn from(facts: &FileFacts) -> Self {
        let FileNames { name, inner_name, links } = facts.names.clone();
        let data_files = facts.data_files.iter().map(|file| SavedDataFile {
            name: file.name.clone(),
            input_bytes: file.input_bytes,
            is_missing: file.is_missing,
            is_shared: file.is_shared,
        });
        let recording = facts.recording.as_ref().map(|recording| SavedRecording {
            nanos: recording.nanos,
            span_nanos: recording.span_nanos,
            buffers: recording.buffers.clone(),
            lost_events: recording.lost_events,
            has_unknown_time: recording.has_unknown_time,
        });
        Self {
            name,
            path: facts.path.clone(),
            root: facts.root.clone(),
            messages: facts.messages,
            input_bytes: facts.input_bytes,
            total_bytes: facts.total_bytes,
            inner_name,
            links,
            archive: facts.archive.clone(),
            is_lfs_pointer: facts.is_lfs_pointer,
            closed: match facts.why_unread {
                None => 0,
                Some(WhyUnread::Archive) => 1,
                Some(WhyUnread::Codec) => 2,
                Some(WhyUnread::Text) => 3,
            },
            unknown_names: facts.unknown_names.0.clone(),
            damaged_text_bytes: facts.damaged_text_bytes,
            recording,
            data_files: data_files.collect(),
        }
    }
}

impl From<SavedFile> for FileFacts {
    fn from(saved: SavedFile) -> Self {
        let data_files = saved.data_files.into_iter().map(|file| {
            let SavedDataFile { name, input_bytes, is_missing, is_shared } = file;
            DataFile { name, input_bytes, is_missing, is_shared, ..DataFile::default() }
        });
        let recording = saved.recording.map(|recording| {
            let SavedRecording { nanos, span_nanos, buffers, lost_events, has_unknown_time } =
                recording;
            Recording { nanos, span_nanos, buffers, lost_events, has_unknown_time, config: None }
        });
        Self {
            names: FileNames { name: saved.name, inner_name: saved.inner_name, links: saved.links },
            path: saved.path,
            root: saved.root.as_deref().map(printable),
            messages: saved.messages,
            input_bytes: saved.input_bytes,
            total_bytes: saved.total_bytes,
            archive: saved.archive,
            is_lfs_pointer: saved.is_lfs_pointer,
            why_unread: match saved.closed {
                0 => None,
                2 => Some(WhyUnread::Codec),
                3 => Some(WhyUnread::Text),
                // 1 is an archive. A later release's code gets the same cautious treatment.
                _ => Some(WhyUnread::Archive),
            },
            unknown_names: UnknownNames(saved.unknown_names),
            damaged_text_bytes: saved.damaged_text_bytes,
            recording: recording.map(Into::into),
            data_files: data_files.collect(),
            id: None,
        }
    }
}

impl SavedWarning {
    pub fn new(warning: &Remark, times: u64) -> Self {
        let phrases = warning.0.iter().map(|phrase| match phrase {
            Phrase::Text(text) => SavedPhrase { text: Some(text.clone()), setting: None },
            Phrase::Setting(setting, value) => {
                SavedPhrase { text: value.clone(), setting: Some(setting.name().into()) }
            }
        });
        Self { phrases: phrases.collect(), times }
    }

    pub fn remark(self) -> Remark {
        let phrases = self.phrases.into_iter().map(|SavedPhrase { text, setting }| {
            match setting.as_deref().and_then(Setting::named) {
                Some(setting) => Phrase::Setting(setting, text),
                None => Phrase::Text(text.or(setting).unwrap_or_default()),
            }
        });
        Remark(phrases.collect())
    }
}
