#include "tools/assay/watch/card_journal.h"

#include <unistd.h>

#include "tools/assay/base/fields.h"

namespace assay {
namespace {

using card::Entry;

using KernelsById = std::map<std::string, CardJournal::Kernel>;

void AddLaunches(std::uint64_t count, const std::string& test, CardJournal::Launches& launches) {
  launches.count += static_cast<std::int64_t>(count);
  if (!test.empty() && launches.tests.size() < kMostTestsOfAKernel) {
    launches.tests.insert(test);
  }
}

void AddEntry(FieldReader& fields, KernelsById& kernels, CardJournal& journal) {
  Entry kind{};
  std::uint64_t number = 0;
  std::string first, second, third;
  fields.Read(kind, number, first, second, third);
  const std::vector<std::string_view> symbols = Split(second, ' ');
  switch (kind) {
    case Entry::kCopied:
      journal.has_copied = true;
      break;
    case Entry::kKernel:
      kernels[std::to_string(number)] = {first, second, !third.empty()};
      break;
    case Entry::kLaunches:
      AddLaunches(number, second, journal.launches[kernels[first]]);
      break;
    case Entry::kPeakBytes:
      journal.peak_bytes += static_cast<std::int64_t>(number);
      break;
    case Entry::kSite:
      journal.sites[number].what = first;
      journal.sites[number].symbols.insert(journal.sites[number].symbols.end(), symbols.begin(), symbols.end());
      break;
    case Entry::kDefect:
      journal.defects.push_back({first, {symbols.begin(), symbols.end()}, third});
      break;
    case Entry::kCannotBeStrict:
      journal.cannot_be_strict = first;
      journal.not_strict.insert(first);
      break;
    case Entry::kNotStrict:
      journal.not_strict.insert(first);
      break;
  }
}

void AddFile(const fs::path& file, CardJournal& journal) {
  const std::string bytes = ReadFile(file);
  FieldReader fields(bytes);
  KernelsById kernels;
  try {
    while (!fields.rest().empty() && fields.rest().front() != '\0') {
      AddEntry(fields, kernels, journal);
    }
  } catch (const Refused& error) {
    throw NotMeasured(fmt::format("the record of its work on the card is damaged: {}", error.what()));
  }
}

}  // namespace

CardJournal ReadCardJournal(const fs::path& folder) {
  CardJournal journal;
  for (const std::string& name : ListFolder(folder)) {
    if (name.starts_with(card::kJournalPrefix)) {
      AddFile(folder / name, journal);
    }
  }
  return journal;
}

void PassOnUse(const CardJournal& journal, bool has_lost_strictness, const fs::path& outer_folder) {
  FieldWriter fields;
  if (has_lost_strictness && journal.used_card()) {
    fields.Add(Entry::kNotStrict, 0, "an assay inside it made an ordinary run", "", "");
  }
  if (journal.has_copied) {
    fields.Add(Entry::kCopied, 0, "", "", "");
  }
  for (const auto& [kernel, launches] : journal.launches) {
    fields.Add(Entry::kKernel, 1, kernel.symbol, kernel.home, kernel.is_in_home ? "holds it" : "");
    fields.Add(Entry::kLaunches, launches.count, 1, "", "");
  }
  if (Stat(outer_folder)) {
    Append(outer_folder / fmt::format("{}inner-{}", card::kJournalPrefix, getpid()), fields.text());
  }
}

}  // namespace assay
