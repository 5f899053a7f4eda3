import { translator } from "./language.js";

export const t = translator({
  "The server did not answer. Check your connection and try again.": "服务器没有响应，请检查网络后重试。",
  "{days}d {clock}": "{days}天 {clock}",
  "Previous": "上一页",
  "Next": "下一页",
  "Go back": "返回",
  "Upcoming": "即将开始",
  "On sale": "抢购中",
  "Paused": "已暂停",
  "Sold out": "已售罄",
  "Ended": "已结束",
  "Queued": "排队中",
  "Rejected": "未成功",
  "Unpaid": "待支付",
  "Paid": "已支付",
  "Cancelled": "已取消",
  "Expired": "已过期",
  "Applied": "已入账",
  "Refund due": "待退款",
  "Refunded": "已退款",
});
