#include <algorithm>

#include "engine/base/hash.hpp"
#include "engine/base/text.hpp"
#include "engine/charge/redaction.hpp"
#include "engine/charge/spelling.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/properties.hpp"

namespace precedent::test {

TEST_CASE("Text that looks the same has one spelling") {
  for (const char* text :
       {"Caf\u00e9 Blanc", " Cafe\u0301  Blanc\u00a0", "Caf\u00e9\u202fBl\u200banc", "\uff23af\u00e9\tBlanc"})
    CHECK(normalised(text) == "Caf\u00e9 Blanc");
  CHECK(standard_attribute("a\tb  c") == "a\tb c");
  for (const char* code :
       {"5947", "5,947", "5.947", "5 947", "5947.0", "5,947.00", "05947", "\uff15\uff19\uff14\uff17"})
    CHECK(standard_text(&Charge::category, code) == "5947");
  CHECK(standard_text(&Charge::category, "1.000") == "1000");
  CHECK(standard_text(&Charge::category, "5.94") == "5.94");
}

TEST_CASE("A card is the same card however it was saved, and no other") {
  for (const char* card :
       {"4111 1111 1111 1111", "4111\u00a01111\u00a01111\u00a01111", "4111111111111111.0", "'4111111111111111",
        "\"4111111111111111\"", "=\"4111111111111111\"", "4,111,111,111,111,111", "4111111111111111\u00a0"})
    CHECK(standard_card(card) == "4111111111111111");
  CHECK(standard_card("1200.0") == "1200");
  for (const char* card : {"1200", "v1.0", "1.10", "12-34", "Card-7", "0012", "O'Neil"})
    CHECK(standard_card(card) == card);
}

TEST_CASE("A charge's own number is left nowhere, however it is grouped, and whether or not the card is known") {
  CHECK(rc::check([] {
    Hmac keyed("a key");
    const std::vector<std::string> gaps{"", " ", "-", ".", " - ", "/", "_"};
    std::string card;
    for (int64_t left = any_between(12, 19); left > 0; --left) card += static_cast<char>('0' + any_between(0, 9));
    const auto written = [&] {
      std::string text = one_in(2) ? "ref 77" : "";
      const std::string gap = *rc::gen::elementOf(gaps);
      for (size_t at = 0; at < card.size(); at += 4) text += (at > 0 ? gap : "") + card.substr(at, 4);
      return text + (one_in(2) ? "-0001" : "");
    };
    Charge charge;
    charge.card = CardKey::of(card, keyed);
    const std::string id = charge.id = written();
    charge.merchant = written();
    charge.city = written();
    charge.attributes = {{"memo", written()}, {"z" + card, "1"}};
    Record stored;
    stored.charge = charge;
    redact(charge, card, keyed);
    redact_stored(stored, keyed);
    RC_ASSERT(stored.charge == charge);
    RC_ASSERT(charge.id == masked_id(id, keyed));
    RC_ASSERT(masked_id(charge.id, keyed).empty());
    RC_ASSERT(charge.attributes.size() == 1U);
    for (const std::string& text : {charge.id, charge.merchant, charge.city, charge.attributes[0].second})
      RC_ASSERT(std::ranges::count_if(text, is_digit) <= 6);
  }));
}

TEST_CASE("Security codes and track data go, and numbers that only look like a card's stay") {
  Hmac keyed("a key");
  Charge charge;
  charge.id = "5500000000000004";
  charge.merchant = "490154203237518";
  charge.merchant_name = "PAY 4111 1111 1111 1111";
  charge.attributes = {{"card_cvv2", "042"},
                       {"cvc", "match"},
                       {"cvv_check", "1"},
                       {"device", "490154203237518"},
                       {"pan", "4111111111111111"},
                       {"raw", "%B4111111111111111^DOE/J^2512101123?;4111111111111111=2512101123?"},
                       {"track", "7"},
                       {"track2", "4111111111111111D2512101"}};
  redact(charge, "a token", keyed);
  CHECK(charge.id == "5500000000000004");
  CHECK(charge.merchant == "490154203237518");
  CHECK(charge.merchant_name == "PAY 4111 11** **** 1111");
  const std::string raw = "%B" + std::string(33, '*') + "?;" + std::string(27, '*') + "?";
  CHECK(charge.attributes ==
        decltype(charge.attributes){
            {"cvc", "match"}, {"cvv_check", "1"}, {"device", "490154203237518"}, {"raw", raw}, {"track", "7"}});

  charge.attributes = {{"raw", "%B4111111111111111^DOE/J^2512101 0000739?"}, {"sec_code", "739"}};
  redact(charge, "a token", keyed);
  CHECK(charge.attributes == decltype(charge.attributes){{"raw", "%B" + std::string(38, '*') + "?"}});

  charge.id = "4111%201111%201111%201111";
  charge.attributes = {{"url", "n=" + charge.id}, {"memo", "٤١١١١١١١١١١١١١١١"}, {"other", "٤١%20"}};
  redact(charge, "4111111111111111", keyed);
  CHECK(charge.id.starts_with("masked-"));
  CHECK(charge.attributes == decltype(charge.attributes){{"url", "n=" + std::string(19, '*')},
                                                         {"memo", std::string(16, '*')},
                                                         {"other", "٤١%20"}});
}

TEST_CASE(
    "Card data is found under any usual name, inside other text, and behind a card that is more than its number") {
  Hmac keyed("a key");
  const auto left_of = [&](const char* name, const std::string& value, const char* card = "4111111111111111") {
    Charge charge;
    charge.attributes = {{name, value}};
    redact(charge, standard_card(card), keyed);
    return std::string(charge.attribute(name));
  };
  for (const char* name : {"billing_cvv", "source.cvc", "card_verification_value", "cid", "cv2", "card_code", "pin"})
    CHECK(left_of(name, "7391").empty());
  for (const char* name : {"cvv_result", "customer_id", "cvc_attempts", "pin_code"})
    CHECK(left_of(name, "7391") == "7391");
  for (const char* value : {R"({"security_code":"739"})", R"({"cardCvv": 739})", "<cvv>739</cvv>", "CVV was (739)",
                            "4111111111111111|12/27|739", "4111 1111 1111 1111=2712101739",
                            "4111111111111111%3D2712101739", "4111%201111%201111%201111=2712101739"})
    CHECK_THAT(left_of("memo", value), !contains("739") && !contains("1111"));
  CHECK_THAT(left_of("emv", "57134111111111111111d2712101739F", "a token"), !contains("739") && !contains("1111"));
  for (const char* card : {"0004111111111111111", "4111111111111111|01", "VISA 4111_1111_1111_1111"})
    CHECK(left_of("memo", "4111111111111111", card) == std::string(16, '*'));
  for (const char* id : {"48CF4C23099827471349635D56891923", "202612011030^POS^17", "CID-1234"}) {
    Charge charge;
    charge.id = id;
    redact(charge, "4111111111111111", keyed);
    CHECK(charge.id == id);
  }
}

TEST_CASE("Behind a token, a card's number is truncated wherever it is not an id") {
  Hmac keyed("a key");
  const auto left_of = [&](const char* name, const std::string& value) {
    Charge charge;
    charge.attributes = {{name, value}};
    redact(charge, "a token", keyed);
    const Charge once = charge;
    redact(charge, "", keyed);
    CHECK(charge == once);
    return std::string(charge.attribute(name));
  };
  CHECK(left_of("memo", "card 4111111111111111") == "card 411111******1111");
  CHECK(left_of("account", "378282246310005") == "378282*****0005");
  CHECK(left_of("card_id", "5555555555554444") == "555555******4444");
  CHECK(left_of("reference", "no 7 5555-5555-5555-4444 20") == "no 7 5555-55**-****-4444 20");
  CHECK(left_of("memo", "4111111111111111|12/27|739") == "411111******1111**********");
  for (const char* name : {"paid", "is_valid", "preference", "order_note"})
    CHECK(left_of(name, "5555555555554444") == "555555******4444");
  CHECK(left_of("order_id", "5555555555554444|12|27") == "555555******4444|12|27");
  for (const char* kept : {"490154203237518", "4111111111111112", "24111111111111111000005", "1735689600000"})
    CHECK(left_of("memo", kept) == kept);
  for (const char* name : {"order_id", "reference", "device"})
    CHECK(left_of(name, "5500000000000004") == "5500000000000004");
}

TEST_CASE("A note loses card numbers and codes, and keeps dates and prices") {
  for (const char* gap : {"", ".", "\u00a0", "  ", " - ", "\n", "/"}) {
    const std::string note = redacted_note(std::string("4111") + gap + "1111" + gap + "1111" + gap + "1111, CVV: 123");
    CHECK(std::ranges::none_of(note, is_digit));
  }
  const std::string plain = "called 05.01.2025, 10:30, about 100.00, 250.00 and 1,300.50 or 100, 250, 999, 120";
  CHECK(redacted_note(plain) == plain);
}

}  // namespace precedent::test
