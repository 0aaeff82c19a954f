"""What CPack makes, unpacked in another place; the man page; and the shells' completions."""

import re

from tests.install.project import ANSWER, BUILD, SOURCE, ProjectTest, needs, prefix

BASH = """
source "$1"; shift
compopt() { echo "$2"; }
COMP_WORDS=(copt-gen "$@") COMP_CWORD=$#
_copt-gen copt-gen "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
echo "${COMPREPLY[@]}"
"""

# zsh completes only on a terminal.
ZSH = r"""
zmodload zsh/zpty
zpty shell zsh -f -i
zpty -w shell "fpath=(${(q)1} \$fpath); autoload compinit; compinit -u -D"
zpty -w shell "$2"$'\t\C-aecho do""ne: '
zpty -r shell line '*done: *'$'\n'
echo ${line##*done: }
"""


class PackageTest(ProjectTest):
    def pack(self, generator, pattern):
        self.call(
            "cpack", "--config", BUILD / "CPackConfig.cmake", "-G", generator, "-B", self.root
        )
        return next(self.root.glob(pattern))

    def check_builds_the_example(self, unpacked):
        self.environment["CMAKE_PREFIX_PATH"] = str(unpacked)
        self.copy_example("cmake")
        self.call("cmake", "-B", self.out, "-DCOPT_NO_TUNE=ON")
        self.assertIn(f"={unpacked}/", (self.out / "CMakeCache.txt").read_text())
        self.call("cmake", "--build", self.out)
        self.assertIn(ANSWER, self.call(self.out / "app"))

    def test_the_tarball_builds_the_example(self):
        self.call("tar", "-xf", self.pack("TGZ", "*.tar.gz"), "-C", self.root)
        self.check_builds_the_example(next(self.root.glob("copt-*/bin")).parent)

    @needs("dpkg-deb", "dpkg-shlibdeps", "file")
    def test_the_debian_package_names_what_it_needs_and_builds_the_example(self):
        package = self.pack("DEB", "*.deb")
        depends = self.call("dpkg-deb", "--field", package, "Depends")
        for name in ["clang-19", "libllvm19", "liblua5.4", "libsqlite3", "libyaml", "libhwloc"]:
            self.assertIn(name, depends)
        self.assertNotIn("mpi", depends)
        if (BUILD / "libexec/copt/copt-mpi").exists():
            self.assertIn("libopenmpi", self.call("dpkg-deb", "--field", package, "Suggests"))
        self.call("dpkg-deb", "--extract", package, self.root / "unpacked")
        self.assertTrue((self.root / "unpacked/usr/share/man/man1/copt-gen.1.gz").exists())
        self.check_builds_the_example(self.root / "unpacked/usr")


class HelpTest(ProjectTest):
    def options(self):
        names = re.findall(r"^  (-[-\w]+)", self.call(self.copt_gen, "--help"), re.MULTILINE)
        self.assertIn("--depfile", names)
        return names

    @needs("groff")
    def test_the_man_page_is_sound_and_it_and_the_manual_have_every_option(self):
        page = prefix() / "share/man/man1/copt-gen.1"
        self.assertEqual(self.call("groff", "-man", "-ww", "-z", page), "")
        shown = self.call("groff", "-man", "-Tascii", "-P-cbou", page)
        for name in self.options():
            self.assertRegex(shown, rf"(?m)^ +{name}\b")
            self.assertIn(f"`{name}", (SOURCE / "docs/command.md").read_text())

    def test_bash_completes_options_words_and_paths(self):
        def complete(*words):
            script = prefix() / "share/bash-completion/completions/copt-gen"
            return self.call("bash", "-c", BASH, "bash", script, *words).split()

        self.assertEqual(complete("-"), self.options())
        self.assertEqual(complete("a.yaml", "--emit", "l"), ["llvm"])
        self.assertEqual(complete("--emit", "=", "l"), ["llvm"])
        self.assertEqual(complete("--target", "znver4,nat"), ["znver4,native"])
        self.assertEqual(complete("--templates", ""), ["dirnames"])
        self.assertEqual(complete("--budget", ""), [])
        self.assertEqual(complete("--no-tune", "a"), ["default"])

    def check_completes(self, complete):
        self.write("only.yaml", "")
        self.assertIn("--depfile", complete("copt-gen --dep"))
        self.assertIn("llvm", complete("copt-gen --emit l"))
        self.assertIn("only.yaml", complete("copt-gen --no-tune on"))

    @needs("zsh")
    def test_zsh_completes_options_words_and_paths(self):
        folder = prefix() / "share/zsh/site-functions"
        self.check_completes(lambda line: self.call("zsh", "-fc", ZSH, "zsh", folder, line))

    @needs("fish")
    def test_fish_completes_options_words_and_paths(self):
        script = prefix() / "share/fish/vendor_completions.d/copt-gen.fish"
        self.environment |= {"XDG_DATA_HOME": str(self.root), "XDG_CONFIG_HOME": str(self.root)}
        command = "source $argv[1]; complete -C $argv[2]"
        self.check_completes(lambda line: self.call("fish", "-N", "-c", command, script, line))
