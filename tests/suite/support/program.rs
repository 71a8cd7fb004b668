//! Running the program in a scratch folder that holds the fixtures.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_protoprofile");
pub const SHELF: &str = "--descriptor-set library.binpb --type Shelf";

pub struct Scratch(tempfile::TempDir);

pub struct Run {
    pub code: i32,
    pub bytes: Vec<u8>,
    pub out: String,
    pub err: String,
}

impl Run {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "{}{}", self.out, self.err);
        self
    }

    #[track_caller]
    pub fn json(self) -> serde_json::Value {
        serde_json::from_str(&self.exits(0).out).unwrap()
    }

    /// It must exit with 2 and name the cause.
    #[track_caller]
    pub fn refuses(self, words: &[&str]) {
        super::assert_says(&self.exits(2).err, words);
    }
}

impl Scratch {
    pub fn empty() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn new() -> Self {
        let scratch = Self::empty();
        for entry in std::fs::read_dir(super::fixture("")).unwrap().map(Result::unwrap) {
            if entry.path().is_file() {
                std::fs::copy(entry.path(), scratch.0.path().join(entry.file_name())).unwrap();
            }
        }
        scratch.save("text/shelf.txtpb", super::read_fixture("text/shelf.txtpb"));
        scratch
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn save(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    /// `arguments` are split as a shell would.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(PROGRAM);
        command.args(shlex::split(arguments).unwrap()).current_dir(self.0.path());
        command.env_remove("SOURCE_DATE_EPOCH").env_remove("COLUMNS").stdin(Stdio::null());
        command
    }

    pub fn run(&self, arguments: &str) -> Run {
        finish(&mut self.command(arguments))
    }

    /// The JSON that a command prints, which must not depend on threads or on the size of batches.
    #[track_caller]
    pub fn json_in_any_batches(&self, arguments: &str) -> serde_json::Value {
        self.json_in_batches_of(&[3, 50], arguments)
    }

    #[track_caller]
    pub fn json_in_batches_of(&self, sizes: &[usize], arguments: &str) -> serde_json::Value {
        let arguments = format!("{arguments} --lenient --format json --threads");
        let whole = self.run(&format!("{arguments} 1"));
        for size in sizes {
            let mut command = self.command(&format!("{arguments} 3"));
            let batched = finish(command.env("PROTOPROFILE_BATCH_BYTES", size.to_string()));
            assert_eq!((&batched.out, &batched.err), (&whole.out, &whole.err), "batches of {size}");
        }
        whole.json()
    }
}

pub fn finish(command: &mut Command) -> Run {
    let output = command.output().unwrap();
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    let out = text(&output.stdout);
    let err = text(&output.stderr);
    assert!(!err.contains("panicked"), "{err}");
    Run { code: output.status.code().unwrap_or(-1), bytes: output.stdout, out, err }
}
