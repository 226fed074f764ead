#include "tools/assay/policy/fold.h"

#include <algorithm>
#include <map>

#include "tools/assay/base/regex.h"
#include "tools/assay/policy/review.h"
#include "tools/assay/policy/trust_policy.h"

namespace assay {
namespace {

using records::Standing;
using Tickets = std::map<std::string, std::string>;  // Each with its source.

std::string Normal(std::string_view ticket) {
  std::string text(Trim(ticket, " \t\r#.[]`"));
  if (Regex link(R"(^https?://[^/]+/([^/]+/[^/]+)/issues/(\d+)$)"); link.Search(text)) {
    text = fmt::format("{}#{}", link.Group(1), link.Group(2));
  }
  for (char& c : text) {
    c = static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
  }
  return text;
}

Strings TicketsOf(const Review& review) {
  Strings tickets;
  std::ranges::transform(review.receipt.tickets, std::back_inserter(tickets), Normal);
  return tickets;
}

// What the most complete of the receipts that pass the tree leaves out; nothing when no receipt passes it.
std::optional<Tickets> Unlisted(const Tickets& tickets, const std::vector<Review>& reviews, const std::string& tree) {
  std::optional<Tickets> fewest;
  for (const Review* review : LatestReviews(reviews, tree)) {
    if (review->signature.status != records::Trust::kTrusted || review->receipt.verdict != Verdict::kPass) {
      continue;
    }
    Tickets left = tickets;
    for (const std::string& ticket : TicketsOf(*review)) {
      left.erase(ticket);
    }
    if (!fewest || left.size() < fewest->size()) {
      fewest = std::move(left);
    }
  }
  return fewest;
}

Strings ReviewedTickets(const std::vector<Review>& reviews, const std::string& tree) {
  Strings tickets;
  for (const Review& review : reviews) {
    if (Heard(review) && review.receipt.tree == tree) {
      std::ranges::copy(TicketsOf(review), std::back_inserter(tickets));
    }
  }
  return tickets;
}

std::string WhyNoReceipt(const std::vector<Review>& reviews) {
  std::string detail = "no trusted receipt in --receipts passes this content";
  for (const Review& review : reviews) {
    if (!Contains(detail, review.signature.reason)) {
      detail += "; for a key, " + review.signature.reason;
    }
  }
  return detail;
}

}  // namespace

Strings TicketsIn(std::string_view messages) {
  const std::string ticket =
      R"([\[`]?(?:(?:[\w.-]++/[\w.-]++)?#\d+|https?://\S+/issues/\d+|(?-i:[A-Z][A-Z0-9]+-\d+))\b[\]`]?)";
  Regex list(R"((?im)^[ \t]*(?:tickets?|refs?)[ \t]*:([^\r\n]*)|\b(?:fix(?:e[sd])?|close[sd]?|resolve[sd]?)[:\s]+()" +
             ticket + R"((?:(?:,?\s+(?:and|&)\s+|,\s*| *))" + ticket + ")*)");
  Regex item(R"((?<![^\s,;()])[^\s,;()\d]*+\d[^\s,;()]*)");
  Strings tickets;
  for (std::size_t at = 0; list.Search(messages, at); at = list.End()) {
    const std::string_view items = list.Group(1).empty() ? list.Group(2) : list.Group(1);
    for (std::size_t next = 0; item.Search(items, next); next = item.End()) {
      tickets.push_back(Normal(item.Group(0)));
    }
  }
  return tickets;
}

std::vector<records::AuditFinding> AuditFold(const Git& git, const std::string& base, const std::string& head,
                                             const Strings& sources, const std::vector<Seal>& receipts) {
  const std::string from = git.Commit(base);
  const std::vector<Review> reviews =
      Reviews(receipts, Policy(git, ReadSides(git, head, from)).Check(receipts, records::Purpose::kReview));
  std::vector<records::AuditFinding> findings;
  const auto add = [&](const char* rule, const std::string& subject, const std::string& detail,
                       Standing standing = Standing::kLoosened) {
    findings.push_back({rule, Printable(subject), Printable(detail), standing});
  };

  Tickets tickets;
  for (const std::string& source : sources) {
    const std::string commit = git.Commit(source), tree = TreeId(git.TreeOf(commit));
    if (git.MergeBase(commit, head) != commit) {
      add("fold_source_missing", source, commit.substr(0, 12) + " is not an ancestor of the head");
    }
    Strings own = TicketsIn(git.Run({"rev-list", "--format=%B", from + ".." + commit}));
    std::ranges::copy(ReviewedTickets(reviews, tree), std::back_inserter(own));
    if (own.empty()) {
      add("fold_no_ticket", source, "neither its commits nor a receipt for it names a ticket", Standing::kNeedsReview);
    }
    for (const std::string& ticket : own) {
      tickets.emplace(ticket, source);
    }
  }

  const std::optional<Tickets> unlisted = Unlisted(tickets, reviews, TreeId(git.TreeOf(head)));
  if (!unlisted) {
    add("fold_receipt_missing", head.substr(0, 12), WhyNoReceipt(reviews));
  }
  for (const auto& [ticket, source] : unlisted.value_or(Tickets())) {
    add("fold_ticket_missing", ticket, "the receipt does not list this ticket of " + source);
  }
  return findings;
}

}  // namespace assay
