#include <algorithm>
#include <memory>

#include "cli/command.h"
#include "cli/dispatch.h"
#include "report/cause.h"
#include "support/error.h"
#include "support/text.h"

namespace onnxwhy {
namespace {

using Commands = std::vector<CommandSyntax>;

/// The words that a value may be, with spaces between; empty where it is a path or anything else.
std::string choices_for(const ArgumentSyntax& argument) {
  std::string words = argument.placeholder;
  if (words == "CAUSE") {
    std::vector<std::string> names;
    for (const Cause cause : all_causes()) names.emplace_back(name_of(cause));
    return join(names, " ");
  }
  if (words.find('|') == std::string::npos ||
      words.find_first_not_of("|abcdefghijklmnopqrstuvwxyz0123456789") != std::string::npos)
    return "";
  std::ranges::replace(words, '|', ' ');
  return words;
}

/// `text` with a backslash before each of the characters in `special`.
std::string escaped(std::string_view text, std::string_view special) {
  std::string result;
  for (const char letter : text) {
    if (special.find(letter) != std::string_view::npos) result += '\\';
    result += letter;
  }
  return result;
}

std::string bash_script(const Commands& commands) {
  std::string names;
  std::string cases;
  for (const CommandSyntax& command : commands) {
    names += command.name + " ";
    std::vector<std::string> flags;
    std::string positional;
    std::string values;
    for (const ArgumentSyntax& argument : command.arguments) {
      std::ranges::copy(argument.flags, std::back_inserter(flags));
      if (argument.flags.empty()) {
        positional = choices_for(argument);
      } else if (!argument.placeholder.empty()) {
        values += fmt::format("        {}) words='{}' flags= ;;\n", join(argument.flags, "|"),
                              choices_for(argument));
      }
    }
    cases += fmt::format(
        "    {})\n      words='{}' flags='{}'\n      case $previous in\n{}      esac ;;\n",
        command.name, positional, join(flags, " "), values);
  }
  // With no reply, `-o default` makes bash offer paths.
  return fmt::format(R"(_onnxwhy() {{
  local current=${{COMP_WORDS[COMP_CWORD]}} previous=${{COMP_WORDS[COMP_CWORD-1]}} words= flags=
  case ${{COMP_WORDS[1]}} in
{}  esac
  if ((COMP_CWORD == 1)); then words='{}' flags='--help --version'; fi
  if [[ $current == -* ]]; then words=$flags; fi
  COMPREPLY=($(compgen -W "$words" -- "$current"))
}}
complete -o default -F _onnxwhy onnxwhy
)",
                     cases, names);
}

std::string zsh_quoted(std::string_view text) {
  std::string result = "'";
  for (const char letter : text) result += letter == '\'' ? "'\\''" : std::string(1, letter);
  return result + "'";
}

std::string zsh_script(const Commands& commands) {
  std::string names;
  std::string cases;
  for (const CommandSyntax& command : commands) {
    names += fmt::format("    {}\n", zsh_quoted(command.name + ":" + command.summary));
    cases += fmt::format("    {}) _arguments", command.name);
    for (const ArgumentSyntax& argument : command.arguments) {
      const std::string choices = choices_for(argument);
      const std::string value = argument.placeholder.empty()
                                    ? ""
                                    : fmt::format(":{}:{}", escaped(argument.placeholder, ":"),
                                                  choices.empty() ? "_files" : "(" + choices + ")");
      if (argument.flags.empty()) cases += " \\\n      " + zsh_quoted(value);
      for (const std::string& flag : argument.flags) {
        const std::string help = escaped(argument.help, "[]\\");
        cases += " \\\n      " + zsh_quoted(fmt::format("*{}[{}]{}", flag, help, value));
      }
    }
    cases += " ;;\n";
  }
  return fmt::format(R"(_onnxwhy() {{
  local -a choices=(
{}  )
  if ((CURRENT == 2)); then _describe command choices; return; fi
  shift words
  ((CURRENT--))
  case $words[1] in
{}  esac
}}
compdef _onnxwhy onnxwhy
)",
                     names, cases);
}

std::string fish_script(const Commands& commands) {
  std::string script;
  for (const CommandSyntax& command : commands) {
    script += fmt::format("complete -c onnxwhy -n __fish_use_subcommand -f -a {} -d '{}'\n",
                          command.name, escaped(command.summary, "'\\"));
    for (const ArgumentSyntax& argument : command.arguments) {
      const std::string choices = choices_for(argument);
      if (argument.flags.empty() && choices.empty()) continue;
      script +=
          fmt::format("complete -c onnxwhy -n '__fish_seen_subcommand_from {}'", command.name);
      for (const std::string& flag : argument.flags)
        script += flag.starts_with("--") ? " -l " + flag.substr(2) : " -s " + flag.substr(1);
      if (!argument.flags.empty() && !argument.placeholder.empty()) script += " -r";
      if (!choices.empty()) script += fmt::format(" -f -a '{}'", choices);
      if (!argument.flags.empty()) script += fmt::format(" -d '{}'", escaped(argument.help, "'\\"));
      script += '\n';
    }
  }
  return script;
}

std::string script_for(const std::string& shell) {
  if (shell == "bash") return bash_script(command_syntax());
  if (shell == "zsh") return zsh_script(command_syntax());
  if (shell == "fish") return fish_script(command_syntax());
  fail("expected bash, zsh or fish, found `{}`", shell);
}

Action declare(Arguments& arguments) {
  const auto shell = std::make_shared<std::string>();
  arguments.option("shell", *shell, "bash|zsh|fish", "The shell to write the script for");
  return [shell] {
    fmt::print("{}", script_for(*shell));
    return 0;
  };
}

}  // namespace

Command completion_command() {
  return {.name = "completion",
          .summary = "Print the script that completes commands and flags in a shell",
          .examples =
              "  source <(onnxwhy completion bash)    # in ~/.bashrc\n"
              "  source <(onnxwhy completion zsh)     # in ~/.zshrc, after compinit\n"
              "  onnxwhy completion fish > ~/.config/fish/completions/onnxwhy.fish",
          .declare = declare};
}

}  // namespace onnxwhy
