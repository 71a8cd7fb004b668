//! The pprof, exit codes, and the guards around OUTPUT.

use std::process::Stdio;

use crate::support::*;

#[test]
fn the_pprof_has_perfettos_layout() {
    let bytes =
        [num(1, 300), book("a", 0), book("bbb", 0), blob(50, num(1, 1)), vec![0x0f]].concat();
    let expected = [
        ("Shelf", [1, 8, 8, 8, 8]),
        ("Shelf;#books;Book", [2, 2, 2, 2, 4]),
        ("Shelf;#books;Book;#title;string", [2, 3, 1, 3, 4]),
        ("Shelf;#id;uint64", [1, 2, 2, 2, 2]),
        ("Shelf;#unknown;#50;message?", [1, 1, 1, 1, 1]),
        ("Shelf;#unknown;#50;message?;#1;varint", [1, 1, 1, 1, 1]),
        ("Shelf;(damaged)", [1, 1, 1, 1, 1]),
    ];
    assert_eq!(
        stacks(&profile(&shelf(), &bytes)),
        expected.map(|(stack, values)| (stack.to_owned(), values)).into()
    );
}

#[test]
fn the_fields_layout_has_headers_and_source_lines() {
    let run = Scratch::new()
        .run("shelf.pb - --proto library.proto --frames fields --uncompressed")
        .exits(0);
    let pprof = Pprof::decode(&run.bytes);
    assert_eq!(run.bytes[0], 0x0a);
    assert_eq!(pprof.stacks()["Shelf;Shelf.books;Book.title"][4], 31);
    assert_eq!(pprof.source("Book.title"), ("library.proto".into(), 29));
}

#[test]
fn the_time_comes_only_from_source_date_epoch() {
    let scratch = Scratch::new();
    assert_eq!(Pprof::decode(&scratch.run("trace.pb -").bytes).time_nanos(), 0);
    let dated = |epoch| finish(scratch.command("trace.pb -").env("SOURCE_DATE_EPOCH", epoch));
    assert_eq!(Pprof::decode(&dated("7").bytes).time_nanos(), 7_000_000_000);
    dated("soon").refuses(&["SOURCE_DATE_EPOCH"]);
}

#[test]
fn damage_exits_3_unless_lenient() {
    let scratch = Scratch::new();
    assert_says(
        &scratch.run(&format!("shelf_cut.pb out.pprof {SHELF}")).exits(3).err,
        &["shelf_cut.pb", "offset", "books"],
    );
    assert_eq!(
        Pprof::decode(&scratch.read("out.pprof")).stacks().values().map(|it| it[4]).sum::<u64>(),
        150
    );
    assert_eq!(scratch.run(&format!("shelf_cut.pb {SHELF} --lenient --quiet")).exits(0).err, "");
}

#[test]
fn only_our_own_results_are_replaced_without_force() {
    let scratch = Scratch::new();
    for format in ["pprof", "pprof --uncompressed", "json", "markdown", "html"] {
        scratch.run(&format!("trace.pb out --format {format}")).exits(0);
    }
    scratch.run("trace.pb out").exits(0);
    for content in [
        read_fixture("shelf.pb"),
        gzip(&read_fixture("trace.pb")),
        b"{\"version\": 1}".into(),
        b"Size of my shoe".into(),
    ] {
        scratch.save("precious", &content).run("trace.pb precious").refuses(&["--force"]);
        assert_eq!(scratch.read("precious"), content);
    }
    scratch.run("trace.pb precious --force").exits(0);
    scratch.run("trace.pb shelf.pb shelf_next.pb").refuses(&["report"]);
}

#[test]
fn an_input_is_never_overwritten() {
    let scratch = Scratch::new();
    for arguments in [
        "trace.pb ./trace.pb --force",
        "report . -o trace.pb",
        "shelf.pb --descriptor-set library.binpb -o library.binpb",
    ] {
        scratch.run(arguments).refuses(&["also an input"]);
    }
    let redirected = std::fs::File::open(scratch.path("trace.pb")).unwrap();
    finish(scratch.command("- trace.pb --force").stdin(redirected)).refuses(&["also an input"]);
    assert_eq!(scratch.read("trace.pb"), read_fixture("trace.pb"));
}

#[test]
fn a_mistake_changes_no_file() {
    let scratch = Scratch::new();
    scratch.run("trace.pb out.pprof").exits(0);
    let before = scratch.read("out.pprof");
    for mistake in [
        "gone.pb out.pprof",
        "trace.pb out.pprof --type Nope",
        "trace.pb out.pprof --depth 0",
        "trace.pb no/out.pprof",
    ] {
        scratch.run(mistake).exits(2);
    }
    assert_eq!(scratch.read("out.pprof"), before);
}

#[test]
fn colour_needs_a_terminal_or_asking() {
    let scratch = Scratch::new();
    assert!(!scratch.run("trace.pb").out.contains('\x1b'));
    assert!(scratch.run("trace.pb --color always").out.contains('\x1b'));
}

#[test]
fn a_closed_pipe_is_silent_but_hides_no_failed_check() {
    let scratch = Scratch::new();
    for (arguments, code) in [("trace.pb --quiet", 0), ("check --baseline shelf.pb", 1), ("man", 0)]
    {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        assert_eq!(
            finish(scratch.command(arguments).stdout(Stdio::from(writer))).exits(code).err,
            ""
        );
    }
}

#[test]
fn completions_and_the_manual_cover_the_commands() {
    let scratch = Scratch::new();
    for arguments in ["completions bash", "completions zsh", "completions fish", "man"] {
        assert_says(&scratch.run(arguments).exits(0).out, &["advise", "baseline", "framing"]);
    }
}

#[cfg(unix)]
mod unix {
    use std::io::Write;
    use std::os::unix::process::{CommandExt, ExitStatusExt};
    use std::process::{Command, Stdio};

    use crate::support::*;

    fn file_names(scratch: &Scratch) -> Vec<std::ffi::OsString> {
        let mut names: Vec<_> =
            scratch.path("").read_dir().unwrap().map(|it| it.unwrap().file_name()).collect();
        names.sort();
        names
    }

    #[test]
    fn a_full_disk_leaves_the_old_output() {
        let scratch = Scratch::new();
        let before = file_names(scratch.save("out.html", "old"));
        let mut limited = Command::new("sh");
        limited
            .args(["-c", "ulimit -f 1; exec \"$0\" trace.pb -o out.html", PROGRAM])
            .current_dir(scratch.path(""));
        finish(&mut limited).refuses(&["cannot write out.html"]);
        assert_eq!((file_names(&scratch), scratch.read("out.html")), (before, b"old".into()));
    }

    /// A shell has its background jobs ignore SIGQUIT, and a core would be a new file.
    fn heed_quit_without_a_core() -> std::io::Result<()> {
        // SAFETY: neither call keeps a pointer or installs a handler.
        unsafe {
            libc::signal(libc::SIGQUIT, libc::SIG_DFL);
            libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 });
        }
        Ok(())
    }

    #[test]
    fn a_signal_ends_with_a_message_and_no_output() {
        // SIGBUS is what a mapped file that shrinks raises.
        for (signal, message, ending) in [
            ("-TERM", "interrupted", (None, Some(15))),
            ("-QUIT", "interrupted", (None, Some(3))),
            ("-BUS", "shrank", (Some(2), None)),
        ] {
            let scratch = Scratch::new();
            let before = file_names(&scratch);
            let mut command = scratch.command("trim - --drop packet.timestamp --write out.pb");
            // SAFETY: the function makes only system calls, which a forked child may.
            unsafe { command.pre_exec(heed_quit_without_a_core) };
            let mut child = command.stdin(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
            // More than a pipe holds, so the program is running by the time this returns.
            let mut feed = child.stdin.take().unwrap();
            feed.write_all(&read_fixture("trace.pb").repeat(5000)).unwrap();
            assert_eq!(file_names(&scratch).len(), before.len() + 1, "a temporary file is open");
            Command::new("sh")
                .args(["-c", &format!("kill {signal} {}", child.id())])
                .status()
                .unwrap();
            let output = child.wait_with_output().unwrap();
            assert_says(&String::from_utf8_lossy(&output.stderr), &[message]);
            assert_eq!(
                ((output.status.code(), output.status.signal()), file_names(&scratch)),
                (ending, before)
            );
        }
    }

    #[test]
    fn a_mapped_file_that_grows_is_counted_as_it_was() {
        let scratch = Scratch::new();
        let books = book("Emma", 1000).repeat(2000);
        let path = scratch.save("growing.pb", &books).path("growing.pb");
        let mut writer = std::fs::File::options().append(true).open(&path).ok();
        let grow = |_: &protoprofile::Visit| {
            writer.take().map_or((), |mut it| it.write_all(b"more").unwrap())
        };
        let found = shelf().visit(protoprofile::Input::file(&path), grow).unwrap();
        assert_eq!(found.total_bytes(), books.len() as u64);
        assert_says(&found.warnings().concat(), &["grew while it was read"]);
    }

    #[test]
    fn a_link_stays_a_link() {
        let scratch = Scratch::new();
        std::os::unix::fs::symlink("real.json", scratch.save("real.json", "").path("link.json"))
            .unwrap();
        scratch.run("trace.pb link.json").exits(0);
        assert!(
            scratch.path("link.json").is_symlink() && scratch.read("real.json").starts_with(b"{")
        );
    }
}
