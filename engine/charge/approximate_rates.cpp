#include <unordered_map>

#include "engine/charge/currency.hpp"

namespace precedent {

std::optional<double> dollars_for_one(uint16_t currency) {
  // Units for one US dollar, roughly as in 2025. Amounts are compared by their logarithms, so a fifth either way
  // matters little.
  static const std::unordered_map<uint16_t, double> kDollars = [] {
    const std::initializer_list<std::pair<std::string_view, double>> per_dollar{
        {"AED", 3.67},    {"AFN", 70},    {"ALL", 92},    {"AMD", 390},   {"ANG", 1.79},    {"AOA", 915},
        {"ARS", 1200},    {"AUD", 1.54},  {"AWG", 1.79},  {"AZN", 1.7},   {"BAM", 1.78},    {"BBD", 2},
        {"BDT", 121},     {"BGN", 1.78},  {"BHD", 0.376}, {"BIF", 2950},  {"BMD", 1},       {"BND", 1.32},
        {"BOB", 6.91},    {"BRL", 5.6},   {"BSD", 1},     {"BTN", 86},    {"BWP", 13.6},    {"BYN", 3.27},
        {"BZD", 2},       {"CAD", 1.39},  {"CDF", 2860},  {"CHF", 0.85},  {"CLF", 0.025},   {"CLP", 950},
        {"CNH", 7.2},     {"CNY", 7.2},   {"COP", 4150},  {"CRC", 508},   {"CUC", 1},       {"CUP", 24},
        {"CVE", 100},     {"CZK", 22.6},  {"DJF", 178},   {"DKK", 6.8},   {"DOP", 61},      {"DZD", 133},
        {"EGP", 50},      {"ERN", 15},    {"ETB", 132},   {"EUR", 0.91},  {"FJD", 2.27},    {"FKP", 0.77},
        {"GBP", 0.77},    {"GEL", 2.75},  {"GHS", 13.5},  {"GIP", 0.77},  {"GMD", 72},      {"GNF", 8650},
        {"GTQ", 7.7},     {"GYD", 209},   {"HKD", 7.8},   {"HNL", 25.8},  {"HRK", 7},       {"HTG", 131},
        {"HUF", 365},     {"IDR", 16300}, {"ILS", 3.6},   {"INR", 86},    {"IQD", 1310},    {"IRR", 42000},
        {"ISK", 132},     {"JMD", 158},   {"JOD", 0.709}, {"JPY", 150},   {"KES", 129},     {"KGS", 87},
        {"KHR", 4020},    {"KMF", 448},   {"KPW", 900},   {"KRW", 1400},  {"KWD", 0.307},   {"KYD", 0.83},
        {"KZT", 510},     {"LAK", 21600}, {"LBP", 89500}, {"LKR", 298},   {"LRD", 195},     {"LSL", 18.2},
        {"LYD", 5.2},     {"MAD", 9.5},   {"MDL", 17.5},  {"MGA", 4550},  {"MKD", 56},      {"MMK", 2100},
        {"MNT", 3520},    {"MOP", 8.03},  {"MRU", 39.8},  {"MUR", 46},    {"MVR", 15.4},    {"MWK", 1735},
        {"MXN", 19.3},    {"MYR", 4.35},  {"MZN", 63.9},  {"NAD", 18.2},  {"NGN", 1530},    {"NIO", 36.8},
        {"NOK", 10.6},    {"NPR", 137},   {"NZD", 1.7},   {"OMR", 0.385}, {"PAB", 1},       {"PEN", 3.65},
        {"PGK", 4.05},    {"PHP", 57},    {"PKR", 281},   {"PLN", 3.87},  {"PYG", 7800},    {"QAR", 3.64},
        {"RON", 4.57},    {"RSD", 107},   {"RUB", 87},    {"RWF", 1420},  {"SAR", 3.75},    {"SBD", 8.4},
        {"SCR", 14.4},    {"SDG", 600},   {"SEK", 10.1},  {"SGD", 1.32},  {"SHP", 0.77},    {"SLE", 22.7},
        {"SLL", 22700},   {"SOS", 571},   {"SRD", 36},    {"SSP", 4400},  {"STN", 22.3},    {"SVC", 8.75},
        {"SYP", 13000},   {"SZL", 18.2},  {"THB", 33.5},  {"TJS", 10.4},  {"TMT", 3.5},     {"TND", 3.03},
        {"TOP", 2.39},    {"TRY", 39},    {"TTD", 6.78},  {"TWD", 31.5},  {"TZS", 2600},    {"UAH", 41.5},
        {"UGX", 3650},    {"USD", 1},     {"UYU", 41.5},  {"UZS", 12750}, {"VED", 100},     {"VES", 100},
        {"VND", 25700},   {"VUV", 121},   {"WST", 2.77},  {"XAF", 597},   {"XAG", 0.028},   {"XAU", 0.00032},
        {"XCD", 2.7},     {"XCG", 1.79},  {"XDR", 0.75},  {"XOF", 597},   {"XPD", 0.00095}, {"XPF", 109},
        {"XPT", 0.00087}, {"YER", 243},   {"ZAR", 18.2},  {"ZMW", 26},    {"ZWG", 26.7}};
    std::unordered_map<uint16_t, double> dollars;
    for (const auto& [code, units] : per_dollar) dollars[pack_currency(code)] = 1 / units;
    return dollars;
  }();
  const auto found = kDollars.find(currency);
  return found == kDollars.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace precedent
