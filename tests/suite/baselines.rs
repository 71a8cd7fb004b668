//! Like is compared with like, in a check and in a diff.

use crate::support::*;

const SUM: &str = "[[budget]]\nsum = true\nmax_growth = '5%'\n";

fn with_budgets(budgets: &str) -> Scratch {
    let scratch = Scratch::new();
    let head = "type = 'Shelf'\ndescriptor_sets = ['library.binpb']\n";
    scratch.save("protoprofile.toml", format!("{head}{budgets}"));
    scratch
}

#[test]
fn the_baseline_is_narrowed_as_the_inputs_are() {
    let scratch = with_budgets(SUM);
    scratch.save("old/a.pb", book("Emma", 100)).save("old/test.pb", book("Emma", 9000));
    scratch.save("new/a.pb", book("Emma", 900)).save("new/test.pb", book("Emma", 1));
    scratch.run("check old --save-baseline old.sizes").exits(0);
    for baseline in ["old", "old.sizes"] {
        scratch.run(&format!("check new --baseline {baseline}")).exits(0);
        for narrowing in ["--include a.pb", "--exclude test.pb"] {
            scratch.run(&format!("check new --baseline {baseline} {narrowing}")).exits(1);
        }
    }
}

/// A build with two files called `m.pb`, its copy in `old`, and its baseline. Then the small file in
/// the folder `s` grows.
fn with_namesakes(budgets: &str) -> Scratch {
    let scratch = with_budgets(budgets);
    for build in ["old", "out"] {
        scratch.save(&format!("{build}/m.pb"), book("Emma", 9000));
        scratch.save(&format!("{build}/s/m.pb"), book("Emma", 100));
    }
    scratch.run("check out --save-baseline out.sizes").exits(0);
    scratch.run("check old --save-baseline old.sizes").exits(0);
    scratch.save("out/s/m.pb", book("Emma", 900));
    scratch
}

#[test]
fn a_part_of_a_build_is_not_compared_with_a_namesake() {
    for budgets in [SUM, "[[budget]]\nmax_growth = '5%'"] {
        let scratch = with_namesakes(budgets);
        for part in ["out/s/m.pb", "./out/s/m.pb", "out/s", "out/s/", "out/s/../s/../s"] {
            let run = scratch.run(&format!("check {part} --baseline out.sizes --format json"));
            let report: serde_json::Value = serde_json::from_str(&run.exits(1).out).unwrap();
            assert_eq!(report["results"][0]["baseline_bytes"], book("Emma", 100).len());
            for copy in ["old", "old.sizes"] {
                let run = scratch.run(&format!("check {part} --baseline {copy}"));
                run.refuses(&["may call it s/m.pb", "--include"]);
            }
        }
        scratch.run("check out --include s/m.pb --baseline old").exits(1);
        scratch.save("out/t/m.pb", book("Emma", 900));
        scratch.run("check out/t --baseline out.sizes").exits(1);
    }
}

#[test]
fn a_new_folder_is_not_compared_with_the_baseline_of_the_build_around_it() {
    for budgets in [SUM, "[[budget]]\nmax_growth = '5%'"] {
        let scratch = with_namesakes(budgets);
        scratch.save("out/c/m.pb", book("Emma", 900)).save("out/d/z.pb", book("Emma", 900));
        for part in ["out/c", "out/c/m.pb", "out/d"] {
            for copy in ["old", "old.sizes"] {
                let run = scratch.run(&format!("check {part} --baseline {copy}"));
                run.refuses(&["may be of the folder out,", "--include"]);
            }
        }
        scratch.run("check out --include c --baseline old").exits(1);
        scratch.save("out/c/other.pb", "");
        for parts in ["out/c out/d", "out/c/m.pb out/d/z.pb"] {
            scratch.run(&format!("check {parts} --baseline old")).exits(1);
        }
    }
}

#[test]
fn a_part_is_told_by_its_folder_when_every_file_has_a_new_name() {
    let scratch = with_budgets(SUM);
    for (build, hash) in [("old", "1a"), ("app/out", "2b")] {
        scratch.save(&format!("{build}/s/m-{hash}.pb"), book("Emma", 100));
        scratch.save(&format!("{build}/t/m-{hash}.pb"), book("Emma", 9000));
    }
    scratch.save("app/s/m.proto", "").run("check app/out --baseline old").exits(0);
    scratch.run("check app/out/s --baseline old").refuses(&["only the baseline's s;"]);
    scratch.save("app/out/u/m-2b.pb", book("Emma", 900));
    scratch.run("check app/out/u --baseline old").refuses(&["may be of the folder app"]);
}

#[test]
fn folders_that_are_not_given_make_no_room_when_every_file_has_a_new_name() {
    let scratch = with_budgets(SUM);
    for (build, hash) in [("base/out", "1a"), ("out", "2b")] {
        for (folder, cover_bytes) in [("a", 100), ("b", 100), ("test", 9000)] {
            scratch.save(&format!("{build}/{folder}/m-{hash}.pb"), book("Emma", cover_bytes));
        }
    }
    scratch.run("check out/a out/b --baseline base/out").exits(0);
    scratch.run("check base/out/a base/out/b --save-baseline b.sizes").exits(0);
    scratch.run("check out/b --baseline b.sizes").exits(0);
    scratch.save("out/b/m-2b.pb", book("Emma", 900));
    let run = scratch.run("check out/a out/b --baseline base/out").exits(1);
    assert_says(&run.err, &["the sum leaves out 1 file", "test/m-1a.pb"]);
    let old = [("out/b/m-1a.pb", book("Emma", 100)), ("out/test/m-1a.pb", book("Emma", 9000))];
    scratch.save("old.tar", tarred(&old)).run("check out/b --baseline old.tar").refuses(&["out/b"]);
}

#[test]
fn a_member_of_an_archive_that_is_not_given_is_no_baseline() {
    let scratch = with_budgets(&format!("{SUM}files = '**'"));
    let [large, small] = [("large.pb", book("Emma", 9000)), ("small.pb", book("Emma", 100))];
    scratch.save("ios.tar", tarred(std::slice::from_ref(&large)));
    for name in ["and.tar", "and-2.tar"] {
        scratch.save(name, tarred(std::slice::from_ref(&small)));
    }
    scratch.run("check ios.tar and.tar --save-baseline b.sizes").exits(0);
    scratch.run("check ios.tar and-2.tar --baseline b.sizes").exits(0);
    scratch
        .save("and.tar", tarred(&[small, large]))
        .run("check and.tar --baseline b.sizes")
        .exits(1);
}

#[test]
fn one_platform_is_compared_with_its_own_part_of_the_baseline() {
    let small = ("small.pb", book("Emma", 100));
    let large = ("large.pb", book("Emma", 30_000));
    for files in ["", "files = '**'", "files = 'app.tar'"] {
        let scratch = with_budgets(&format!("{SUM}{files}"));
        for build in ["base", "out"] {
            scratch.save(&format!("{build}/a/app.tar"), tarred(&[small.clone(), large.clone()]));
            scratch.save(&format!("{build}/b/app.tar"), tarred(std::slice::from_ref(&small)));
            let archives = format!("{build}/a/app.tar {build}/b/app.tar");
            scratch.run(&format!("check {archives} --save-baseline {build}.sizes")).exits(0);
        }
        let check = |build| scratch.run(&format!("check out/b/app.tar --baseline {build}.sizes"));
        check("base").exits(0);
        check("out").exits(0);
        scratch.save("out/b/app.tar", tarred(&[small.clone(), large.clone()]));
        check("base").exits(1);
        check("out").exits(1);
    }
}

#[test]
fn a_folder_of_archives_is_no_baseline_for_archives() {
    let scratch = with_budgets(&format!("{SUM}files = '**'"));
    let archive = tarred(&[("m.pb", book("Emma", 100))]);
    scratch.save("old/app.tar", &archive).save("out/app.tar", &archive);
    scratch.run("check out/app.tar --baseline old").refuses(&["not opened", "--save-baseline"]);
}

#[test]
fn a_new_version_at_the_end_of_a_name_takes_the_room_of_the_old() {
    let scratch = with_budgets(SUM);
    scratch.save("old/m.pb", book("Emma", 100)).save("out/m.pb", book("Emma", 100));
    for (old, new) in [("a.so.1.2", "a.so.1.3"), ("b-1.0-rc1", "b-1.0"), ("c.x.3fa9c", "c.x.a7bd0")]
    {
        scratch.save(&format!("old/{old}"), [0xff; 9000]).save(&format!("out/{new}"), [0xff; 9000]);
    }
    scratch.run("check out --baseline old").exits(0);
}

#[test]
fn a_stored_size_is_not_compared_with_unpacked_members() {
    let scratch = with_budgets(SUM);
    let [a, b] = [("a.pb", book("Emma", 9000)), ("b.pb", book("Emma", 9000))];
    scratch.save("a.tgz", gzip(&tarred(std::slice::from_ref(&a))));
    scratch.save("b.tgz", gzip(&tarred(std::slice::from_ref(&b))));
    scratch.run("check a.tgz b.tgz --save-baseline b.sizes").exits(0);
    scratch.save("c.tgz", gzip(&tarred(&[a, b])));
    let report = scratch.run("check c.tgz --baseline b.sizes --format json").exits(1).out;
    let report: serde_json::Value = serde_json::from_str(&report).unwrap();
    assert_eq!(report["results"][1]["baseline_bytes"], 0);
}

#[test]
fn a_build_may_lie_in_a_folder_that_has_some_of_its_names() {
    let scratch = with_budgets(SUM);
    for build in ["old", "last/out", "app/out"] {
        scratch.save(&format!("{build}/a.pb"), book("Emma", 100));
        scratch.save(&format!("{build}/b.pb"), book("Emma", 100));
    }
    scratch.save("a.pb", book("Emma", 100)).save("b.pb", book("Emma", 100));
    scratch.save("app/a.pb", book("Emma", 100)).run("check app/out --baseline old").exits(0);
    scratch.save("app/b.pb", book("Emma", 100)).run("check app/out --baseline old").exits(2);
    scratch.run("check app/out --baseline last/out").exits(0);
}

#[test]
fn an_archive_that_is_not_given_makes_no_room_in_a_sum() {
    for files in ["**", "*.tar"] {
        let scratch = with_budgets(&format!("{SUM}files = '{files}'"));
        let archive = |name, cover_bytes| tarred(&[(name, book("Emma", cover_bytes))]);
        scratch.save("old/app.tar", archive("a.pb", 90_000));
        scratch.save("old/lib.tar", archive("b.pb", 100));
        scratch.run("check old/app.tar old/lib.tar --save-baseline b.sizes").exits(0);
        scratch.save("new/lib.tar", archive("b.pb", 100));
        scratch.run("check new/lib.tar --baseline b.sizes").exits(0);
        for grown in ["new/lib.tar", "new/lib-2.tar", "old/lib.tar"] {
            scratch.save(grown, archive("b.pb", 30_000));
            scratch.run(&format!("check {grown} --baseline b.sizes")).exits(1);
        }
        scratch.save("new/app-2.tar", archive("a.pb", 50_000));
        let run = scratch.run("check new/app-2.tar new/lib-2.tar --baseline b.sizes").exits(0);
        assert_says(&run.out, &["removed  app.tar", "new  app-2.tar"]);
    }
}

#[test]
fn other_archives_take_no_room_from_the_old_however_many_they_are() {
    let archive = |name, cover_bytes| tarred(&[(name, book("Emma", cover_bytes))]);
    for files in ["", "files = '**'", "files = '*.tar'"] {
        for separator in ["-", "/x-"] {
            let scratch = with_budgets(&format!("{SUM}{files}"));
            let save = |build, platform, version, bytes: Vec<u8>| {
                let name = format!("{build}/{platform}{separator}{version}.tar");
                scratch.save(&name, bytes);
                name
            };
            let app = save("old", "app", "v1.2-3fa9c1", archive("a.pb", 100));
            let x64 = save("old", "x64", "v1.1-g77b0ae", archive("i.pb", 90_000));
            scratch.run(&format!("check {app} {x64} --save-baseline b.sizes")).exits(0);
            for (build, platform, code) in [("same", "x64", 0), ("other", "riscv64", 1)] {
                let app = save(build, "app", "v1.3-fadebc", archive("a.pb", 100));
                let second = save(build, platform, "v1.3-fadebc", archive("s.pb", 30_000));
                scratch.run(&format!("check {app} {second} --baseline b.sizes")).exits(code);
            }
        }
    }
}

#[test]
fn a_json_report_gives_no_room_from_an_archive_that_is_not_given() {
    let archive = |name, cover_bytes| tarred(&[(name, book("Emma", cover_bytes))]);
    for other_member in ["i.pb", "a.pb"] {
        let scratch = with_budgets(&format!("{SUM}files = '**'"));
        scratch.save("out/app.tar", archive("a.pb", 100));
        scratch.save("out/ios.tar", archive(other_member, 9000));
        let both = "out/app.tar out/ios.tar";
        scratch.run(&format!("report {both} --by file -o b.json {SHELF}")).exits(0);
        scratch.run(&format!("check {both} --baseline b.json")).exits(0);
        scratch.run("check out/app.tar --baseline b.json").exits(0);
        scratch.save("out/app.tar", archive("a.pb", 900));
        scratch.run("check out/app.tar --baseline b.json").exits(1);
    }
}

#[test]
fn a_platform_is_not_compared_with_the_only_one_that_had_files_in_the_budget() {
    for ending in ["", ".tar"] {
        let scratch = with_budgets(&format!("{SUM}files = '*.pb'"));
        let save = |platform: &str, name: &str, bytes: Vec<u8>| match ending {
            "" => scratch.save(&format!("out/{platform}/{name}"), bytes),
            _ => scratch.save(&format!("out/{platform}.tar"), tarred(&[(name, bytes)])),
        };
        save("linux", "notes.txt", b"notes".into());
        save("mac", "m.pb", book("Emma", 9000));
        for baseline in ["b.sizes", "b.json"] {
            let both = format!("out/linux{ending} out/mac{ending}");
            scratch.run(&format!("check {both} --save-baseline {baseline}")).exits(0);
            scratch.run(&format!("check {both} --baseline {baseline}")).exits(0);
        }
        save("linux", "x.pb", book("Emma", 900));
        for baseline in ["b.sizes", "b.json"] {
            scratch.run(&format!("check out/linux{ending} --baseline {baseline}")).exits(1);
        }
    }
}

#[test]
fn a_json_report_of_several_folders_keeps_them_apart() {
    let scratch = with_budgets(SUM);
    scratch.save("out/linux/l.pb", book("Emma", 100)).save("out/mac/m.pb", book("Emma", 9000));
    scratch.run(&format!("report out/linux out/mac -o b.json {SHELF}")).exits(0);
    scratch.run("check out/linux --baseline b.json").exits(0);
    scratch.save("out/linux/m.pb", book("Emma", 900));
    scratch.run("check out/linux --baseline b.json").exits(1);
}

#[test]
fn a_new_version_in_a_name_does_not_make_a_part_seem_deleted() {
    for separator in ["/a", ""] {
        let scratch = with_budgets(SUM);
        let save = |folder: &str, cover_bytes| {
            scratch.save(&format!("{folder}{separator}.pb"), book("Emma", cover_bytes))
        };
        for (build, version) in [("old", "1.2"), ("out", "1.3")] {
            save(&format!("{build}/linux-{version}"), 100);
            save(&format!("{build}/mac-{version}"), 9000);
        }
        scratch.run("check out --baseline old").exits(0);
        let linux_only = "check out --exclude 'mac-1.3*' --baseline old";
        scratch.run(linux_only).exits(0);
        if !separator.is_empty() {
            scratch.run("check old/linux-1.2 old/mac-1.2 --save-baseline b.sizes").exits(0);
            scratch.run("check out/linux-1.3 out/mac-1.3 --baseline b.sizes").exits(0);
        }
        save("out/linux-1.3", 900);
        scratch.run(linux_only).exits(1);
        if !separator.is_empty() {
            scratch.run("check out/linux-1.3 --baseline old").exits(1);
        }
    }
}

#[test]
fn a_missing_file_needs_a_successor_if_it_may_only_be_left_out() {
    // The old files, the new ones with the first of them grown, what is excluded, and the exit code.
    let cases = [
        ("l-1.pb mac-1.pb", "l-2.pb mac-2.pb", "mac-2.pb", 1),
        ("l.pb mac-BxkQ.pb", "l.pb mac-DkfW.pb", "mac-DkfW.pb", 1),
        ("a-1/l.pb a-1/mac/m.pb", "a-2/l.pb a-2/mac/m.pb", "a-2/mac", 1),
        ("a1-win32.pb a1-win64.pb", "a2-win32.pb a2-win64.pb", "a2-win64.pb", 1),
        ("bin/linux/l-1.pb bin/mac/m-1.pb", "bin/linux/l-2.pb", "", 1),
        ("l-1.pb mac-1.0-rc1.pb", "l-2.pb mac-1.0.pb test-2.pb", "test-2.pb", 0),
        ("l.pb mac.pb", "l.pb", "", 0),
        ("l.pb x-BxkQ.pb", "l.pb x-DkfW.pb x.map", "*.map", 0),
    ];
    for (old, new, excluded, code) in cases {
        let scratch = with_budgets(&format!("{SUM}files = '**'"));
        for (build, names, cover_bytes) in [("old", old, [100, 9000]), ("out", new, [900, 8000])] {
            let books = cover_bytes.map(|bytes| book("Emma", bytes));
            let files = Vec::from_iter(names.split(' ').zip(books.into_iter().cycle()));
            for (name, bytes) in &files {
                scratch.save(&format!("{build}/{name}"), bytes);
            }
            scratch.save(&format!("{build}.tar"), tarred(&files));
        }
        let flags =
            if excluded.is_empty() { String::new() } else { format!("--exclude {excluded}") };
        scratch.run(&format!("check out --baseline old {flags}")).exits(code);
        scratch.run(&format!("check out.tar --baseline old.tar {flags}")).exits(code);
    }
}

#[test]
fn an_archive_is_not_left_in_when_it_seems_to_be_excluded() {
    let scratch = with_budgets("[[budget]]\nmax_bytes = 99_000");
    let archive = tarred(&[("a.pb", book("Emma", 100))]);
    scratch.save("out/linux.tar", &archive).save("out/mac.tar", &archive);
    let check = |glob| scratch.run(&format!("check out/linux.tar out/mac.tar --exclude '{glob}'"));
    for glob in ["mac.tar", "out/mac.tar", "*mac*"] {
        check(glob).refuses(&["matches out/mac.tar", "give just the others"]);
    }
    check("*.tar").exits(0);
}

#[test]
fn a_file_that_is_listed_beside_a_folder_does_not_give_the_folder_around_it() {
    let scratch = with_budgets(SUM);
    scratch.save("out/linux-1/a.pb", book("Emma", 100)).save("out/mac-1/a.pb", book("Emma", 9000));
    scratch.save("out/top.pb", book("Emma", 1)).run("check out --save-baseline b.sizes").exits(0);
    std::fs::rename(scratch.path("out/mac-1"), scratch.path("out/mac-2")).unwrap();
    let check = "check out/linux-1 out/top.pb --baseline b.sizes";
    scratch.run(check).exits(0);
    scratch.save("out/linux-1/a.pb", book("Emma", 900)).run(check).exits(1);
}

#[test]
fn a_deleted_shard_makes_room_beside_one_that_both_sides_exclude() {
    let scratch = with_budgets(SUM);
    for name in ["old/s1.pb", "old/s2.pb", "old/s9.pb", "out/s9.pb"] {
        scratch.save(name, book("Emma", 1000));
    }
    scratch.save("out/s1.pb", book("Emma", 2000));
    scratch.run("check old --save-baseline whole.sizes").exits(0);
    scratch.run("check old --exclude s9.pb --save-baseline part.sizes").exits(0);
    for baseline in ["old", "whole.sizes", "part.sizes"] {
        scratch.run(&format!("check out --exclude s9.pb --baseline {baseline}")).exits(0);
    }
}

#[test]
fn a_path_that_was_saved_from_another_working_folder_is_not_trusted() {
    let scratch = with_namesakes(SUM);
    let run_in =
        |folder, arguments| finish(scratch.command(arguments).current_dir(scratch.path(folder)));
    run_in("old", "check . --budget ../protoprofile.toml --save-baseline ../dot.sizes").exits(0);
    run_in("out/s", "check . --budget ../../protoprofile.toml --baseline ../../dot.sizes")
        .refuses(&["may call it s/m.pb"]);
}

#[test]
fn a_result_stands_only_for_the_input_that_it_is_clearly_named_after() {
    let scratch = with_budgets("[[budget]]\nmax_growth = '5%'");
    scratch.save("large.pb", book("Emma", 9000)).save("small.pb", book("Emma", 100));
    scratch.save("new/x.pb", book("Emma", 900)).save("old/notes.txt", "");
    scratch.run(&format!("large.pb old/x.json {SHELF}")).exits(0);
    scratch.run("check new --baseline old").exits(0);
    scratch.save("new/x.bin", book("Emma", 900));
    let run = scratch.run("check new --baseline old").exits(1);
    assert_says(&run.err, &["x.bin has no baseline", "new/x.pb"]);
    std::fs::remove_file(scratch.path("new/x.bin")).unwrap();
    scratch.run(&format!("small.pb old/x.pb.json {SHELF}")).exits(0);
    scratch.run("check new --baseline old").exits(1);
}

#[test]
fn a_new_file_does_not_take_the_baseline_of_a_namesake_further_down() {
    let scratch = with_budgets("[[budget]]\nmax_growth = '5%'");
    scratch.save("out/s/m.pb", book("Emma", 9000));
    scratch.run("check out/s --save-baseline s.sizes").exits(0);
    scratch.run("check out --baseline s.sizes").exits(0);
    scratch.save("out/m.pb", book("Emma", 900)).run("check out --baseline s.sizes").exits(1);
}

#[test]
fn a_file_makes_room_in_a_sum_only_once_it_is_deleted() {
    let scratch = with_budgets(SUM);
    for build in ["old", "out"] {
        scratch.save(&format!("{build}/a.pb"), book("Emma", 100));
        scratch.save(&format!("{build}/b.pb"), book("Emma", 9000));
    }
    scratch.run("check out --save-baseline out.sizes").exits(0);
    scratch.save("out/a.pb", book("Emma", 900));
    for baseline in ["old", "out.sizes"] {
        scratch.run(&format!("check out/a.pb --baseline {baseline}")).exits(1);
    }
    std::fs::remove_file(scratch.path("out/b.pb")).unwrap();
    for baseline in ["old", "out.sizes"] {
        let run = scratch.run(&format!("check out/a.pb --baseline {baseline}")).exits(0);
        assert_says(&run.out, &["b.pb", "removed"]);
    }
}

#[test]
fn a_folder_that_is_not_given_makes_no_room_in_a_sum() {
    let scratch = with_budgets(SUM);
    scratch.save("one/a.pb", book("Emma", 100)).save("two/b.pb", book("Emma", 9000));
    scratch.run("check one two --save-baseline both.sizes").exits(0);
    scratch.save("one/a.pb", book("Emma", 900)).run("check one --baseline both.sizes").exits(1);
    std::fs::remove_file(scratch.path("two/b.pb")).unwrap();
    scratch.run("check one --baseline both.sizes").exits(1);
}

#[test]
fn an_excluded_folder_makes_no_room_whatever_the_baseline_calls_its_files() {
    let scratch = with_budgets(SUM);
    scratch.save("out/one/a.pb", book("Emma", 100)).save("out/two/b.pb", book("Emma", 9000));
    scratch.run("check out/one out/two --save-baseline b.sizes").exits(0);
    std::fs::remove_file(scratch.path("out/two/b.pb")).unwrap();
    scratch.save("out/one/a.pb", book("Emma", 900)).run("check out --baseline b.sizes").exits(0);
    scratch.run("check out --exclude two --baseline b.sizes").exits(1);
}

#[test]
fn a_file_that_is_renamed_outside_the_inputs_makes_no_room_in_a_sum() {
    for other in ["b", "s/b"] {
        let scratch = with_budgets(SUM);
        scratch.save("old/a.pb", book("Emma", 100));
        scratch.save(&format!("old/{other}1.pb"), book("Emma", 9000));
        scratch.save("out/a.pb", book("Emma", 900));
        scratch.save(&format!("out/{other}2.pb"), book("Emma", 8000));
        scratch.run("check out --baseline old").exits(0);
        scratch.run("check out/a.pb --baseline old").exits(1);
    }
}

#[test]
fn several_folders_are_compared_by_how_they_lie() {
    let scratch = with_budgets("[[budget]]\nmax_growth = '5%'");
    for build in ["old", "out"] {
        scratch.save(&format!("{build}/a/m.pb"), book("Emma", 9000));
        scratch.save(&format!("{build}/b/m.pb"), book("Emma", 100));
        scratch.save(&format!("{build}/b/v.pb"), book("Emma", 9000));
    }
    scratch.run("check old/a old/b --save-baseline old.sizes").exits(0);
    scratch.run("check out/a out/b --save-baseline out.sizes").exits(0);
    for (cover_bytes, code) in [(100, 0), (900, 1)] {
        scratch.save("out/b/m.pb", book("Emma", cover_bytes));
        for baseline in ["old", "old.sizes", "out.sizes"] {
            scratch.run(&format!("check out/a out/b --baseline {baseline}")).exits(code);
        }
    }
    scratch.save("out/a/v.pb", book("Emma", 900)).run("check out/a --baseline out.sizes").exits(1);
}

#[test]
fn a_member_is_not_compared_with_its_namesake_in_another_archive() {
    let scratch = with_budgets("[[budget]]\nfiles = '**'\nmax_growth = '5%'");
    let archive = |cover_bytes| tarred(&[("m.pb", book("Emma", cover_bytes))]);
    scratch.save("app-1.tar", archive(9000)).save("lib-1.tar", archive(100));
    scratch.run("check app-1.tar lib-1.tar --save-baseline b.sizes").exits(0);
    scratch.run("check lib-1.tar --baseline b.sizes").exits(0);
    scratch.save("lib-2.tar", archive(900)).run("check lib-2.tar --baseline b.sizes").exits(1);
    scratch.run("check app-1.tar --save-baseline b.sizes").exits(0);
    let run = scratch.run("check lib-2.tar --baseline b.sizes").exits(0);
    assert_says(&run.err, &["lib-2.tar is compared with the baseline's app-1.tar"]);
}

#[test]
fn the_only_file_of_a_folder_is_no_baseline_for_a_new_one_beside_it() {
    let scratch = with_budgets("[[budget]]\nmax_growth = '5%'");
    scratch.save("out/m.pb", book("Emma", 9000)).run("check out --save-baseline b.sizes").exits(0);
    scratch.save("out/n.pb", book("Emma", 900));
    scratch.run("check out --include n.pb --baseline b.sizes").exits(1);
    std::fs::remove_file(scratch.path("out/m.pb")).unwrap();
    let run = scratch.run("check out --baseline b.sizes").exits(0);
    assert_says(&run.err, &["n.pb is compared with the baseline's m.pb"]);
}

/// A link to itself stands in for a folder without permissions, which would not stop a superuser.
#[cfg(unix)]
#[test]
fn a_glob_does_not_pass_over_a_folder_that_it_cannot_look_into() {
    let scratch = with_budgets("inputs = ['out/*/m.pb']\n[[budget]]\nmax_bytes = 200");
    scratch.save("out/a/m.pb", book("Emma", 100)).save("out/notes.txt", "").run("check").exits(0);
    std::os::unix::fs::symlink("b", scratch.path("out/b")).unwrap();
    scratch.run("check").refuses(&["out/b/m.pb"]);
}

#[test]
fn an_input_is_not_its_own_baseline() {
    with_budgets(SUM)
        .run("check shelf.pb --baseline ./shelf.pb")
        .refuses(&["same file", "--save-baseline"]);
}

#[test]
fn a_folder_of_saved_profiles_is_summed() {
    let scratch = with_budgets("[[budget]]\npath = 'books'\nsum = true\nmax_growth = '5%'");
    for (name, cover_bytes) in
        [("old/1", 100), ("old/2", 101), ("new/3", 102), ("new/4", 103), ("more/5", 300)]
    {
        scratch.save(&format!("{name}.pb"), book("Emma", cover_bytes));
        scratch.run(&format!("{name}.pb {name}.sizes {SHELF}")).exits(0);
        std::fs::remove_file(scratch.path(format!("{name}.pb"))).unwrap();
    }
    scratch.run("check new --baseline old").exits(0);
    scratch.run("check more --baseline old").exits(1);
}

#[test]
fn per_divides_both_sides() {
    let scratch = with_budgets("[[budget]]\npath = 'books'\nper = 'books'\nmax_growth = '5%'");
    scratch.save("old.pb", book("Emma", 100).repeat(2));
    scratch.save("longer.pb", book("Emma", 100).repeat(9)).save("fatter.pb", book("Emma", 110));
    scratch.run("check longer.pb --baseline old.pb").exits(0);
    scratch.run("check fatter.pb --baseline old.pb").exits(1);
}

#[test]
fn a_breach_names_the_deepest_path_that_holds_most_of_it() {
    let scratch = with_budgets("by = ['Book.title']\n[[budget]]\nmax_growth = 10");
    scratch.save("old.pb", [book("Emma", 9000), book("Sanditon", 10)].concat());
    scratch.save("new.pb", [book("Emma", 9000), book("Sanditon", 900)].concat());
    let run = scratch.run("check new.pb --baseline old.pb --format json").exits(1);
    let report: serde_json::Value = serde_json::from_str(&run.out).unwrap();
    assert_eq!(report["results"][0]["contributors"][0]["path"], r#"books["Sanditon"].cover"#);
}

#[test]
fn what_a_stored_result_has_by_number_is_read_by_number() {
    let scratch = Scratch::new();
    scratch.run("shelf.pb raw.sizes --raw").exits(0);
    let diff = scratch.run("diff raw.sizes shelf.pb --descriptor-set library.binpb").exits(0);
    assert_says(&diff.out, &["No path changed"]);
}

#[test]
fn a_value_that_may_lie_in_other_is_not_called_new() {
    let scratch = Scratch::new();
    let shelf = |first: usize| {
        Vec::from_iter((first..first + 12_000).flat_map(|n| book(&format!("t{n:05}"), 0)))
    };
    scratch.save("old.pb", shelf(0)).save("new.pb", shelf(2000));
    let diff = scratch.run(&format!("diff old.pb new.pb {SHELF} --by Book.title -n 0")).exits(0);
    assert!(
        diff.out.lines().all(|line| !line.contains(" new ") || !line.contains("[\"t1")),
        "{}",
        diff.out
    );
    assert_says(&diff.out, &["?"]);
}

#[test]
fn the_top_of_a_diff_keeps_packages_apart() {
    let scratch = Scratch::new();
    for package in ["one", "two"] {
        let text =
            format!("syntax = 'proto3'; package {package}; message Item {{ string name = 1; }}");
        scratch.save(&format!("schema/{package}.proto"), text);
    }
    let both = "syntax = 'proto3'; import 'one.proto'; import 'two.proto';
                message Both { one.Item a = 1; two.Item b = 2; }";
    scratch.save("schema/both.proto", both);
    scratch.save("old.pb", [blob(1, blob(1, "long name")), blob(2, blob(1, "x"))].concat());
    scratch.save("new.pb", [blob(1, blob(1, "x")), blob(2, blob(1, "long name"))].concat());
    let diff = scratch.run("diff old.pb new.pb --proto schema --type Both --format top").exits(0);
    assert_says(&diff.out, &["one.Item.name", "two.Item.name"]);
}

#[test]
fn what_is_sent_one_by_one_is_costed_one_by_one() {
    let scratch = Scratch::new();
    let request =
        nest(1, &[nest(2, &[nest(2, &[blob(1, [7; 16]), blob(2, [9; 8]), blob(5, "GET /")])])]);
    scratch.save("capture.pb", delimited(&request).repeat(50));
    let command = "capture.pb --type ExportTraceServiceRequest --cost gzip";
    assert_eq!(scratch.run(&format!("{command} --format json")).json()["cost"]["unit"], "message");
    assert_says(&scratch.run(command).out, &["each message"]);
}

#[test]
fn a_merge_beside_its_parts_is_refused() {
    let scratch = Scratch::new();
    for name in ["shelf", "shelf_next"] {
        scratch.run(&format!("{name}.pb {name}.sizes {SHELF}")).exits(0);
    }
    scratch.run("report shelf.sizes shelf_next.sizes -o all.sizes").exits(0);
    scratch.run("report shelf_next.sizes shelf.sizes -o again.sizes").exits(0);
    for others in ["shelf.sizes", "again.sizes"] {
        scratch.run(&format!("report all.sizes {others}")).refuses(&["all.sizes", others]);
    }
    scratch.save("packed.sizes.gz", gzip(&scratch.read("all.sizes")));
    let total =
        |name: &str| scratch.run(&format!("{name} --format json")).json()["total_bytes"].clone();
    assert_eq!(total("packed.sizes.gz"), total("all.sizes"));
}
